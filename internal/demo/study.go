package demo

var studyPlays []play
