package demo

import "net/http"

var helpdeskPlays []play

// routeHelpdesk adds the company's ticket and mail server.
func routeHelpdesk(*http.ServeMux, string) {}
