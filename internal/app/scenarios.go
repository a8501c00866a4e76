package app

import (
	"context"
)

type scenariosArea struct{}

// openScenarios wires scenarios.
func (a *App) openScenarios(context.Context) error {
	return nil
}
