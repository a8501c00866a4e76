// Package ui holds the components that every page is made of.
package ui

import (
	"strconv"

	"github.com/a-h/templ"

	"bridle/internal/identity"
)

// A Page says how the layout frames one screen.
type Page struct {
	Title string
	Width Width
	// Live is the address of the page's update stream, if it has one of its own.
	Live string
	// Admin puts the admin area's navigation beside the page.
	Admin bool
	// Manual marks a page of the manual, which offers a stranger the way to sign in.
	Manual bool
}

// A Width is how much of the window a page takes.
type Width string

// The widths. The zero value suits reading.
const (
	Narrow Width = "narrow"
	Wide   Width = "wide"
)

// A Frame is what surrounds every page for one person.
type Frame struct {
	// Person is nil on the pages that need no sign-in.
	Person  *identity.Person
	Nav     []Link
	Admin   []LinkGroup
	Waiting int
	Banner  templ.Component
	// Help is the address of the screen's page in the manual.
	Help string
}

// A Link is an entry in a navigation or a row of tabs.
type Link struct {
	Label, Href string
	Current     bool
	// Count, unless zero, says how many things need attention there.
	Count int
}

// A LinkGroup is a run of links under one heading.
type LinkGroup struct {
	Label string
	Links []Link
}

// A Tone colours a badge or a notice by what it means.
type Tone string

// The tones. The zero value is neutral.
const (
	Good Tone = "good"
	Warn Tone = "warn"
	Bad  Tone = "bad"
	Info Tone = "info"
)

// mostCounted is the largest number that the inbox's count shows.
const mostCounted = 99

func countText(n int) string {
	if n == 0 {
		return ""
	} else if n > mostCounted {
		return strconv.Itoa(mostCounted) + "+"
	}
	return strconv.Itoa(n)
}
