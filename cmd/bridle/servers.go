package main

type serversCommands struct{}
