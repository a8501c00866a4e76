package app

import (
	"context"
)

type deliveryArea struct{}

// openDelivery wires destinations, schedules and Bridle's own MCP endpoint.
func (a *App) openDelivery(context.Context) error {
	return nil
}
