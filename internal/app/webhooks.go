package app

import (
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/webhook"
	"github.com/tidings/tidings/internal/work"
)

// webhooksOf returns the service, and the store through which every change of a message must go.
func webhooksOf(b *Backends, _ *work.List, _ Options) (*webhook.Service, delivery.Store) {
	return &webhook.Service{}, b.Messages
}

func (a *App) wireWebhooks() {}
