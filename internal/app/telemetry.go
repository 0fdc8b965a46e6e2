package app

import (
	"github.com/tidings/tidings/internal/telemetry"
)

func (a *App) wireMetrics(o Options) {
	metrics := telemetry.NewMetrics(o.Routes, telemetry.Sources{
		Ready: a.backends.DB, Messages: a.Messages, Providers: a.Providers, Streams: a.Inbox.Hub, Log: o.Log,
	})
	a.Metrics, a.MetricsToken = metrics, o.Telemetry.MetricsToken
	a.distributor.Watchers = append(a.distributor.Watchers, metrics.Count)
}
