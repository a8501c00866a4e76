package demo

import "context"

var policyPlays []play

// addPolicies loads the company's sample documents.
func (d *Demo) addPolicies(context.Context) error { return nil }
