package main

type knowledgeCommands struct{}
