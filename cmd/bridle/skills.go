package main

type skillsCommands struct{}
