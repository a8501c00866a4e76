package main

type evalCommands struct{}
