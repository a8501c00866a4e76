package demo

import "context"

// addScenarios loads the starter suite.
func (d *Demo) addScenarios(context.Context) error { return nil }
