package app

import (
	"context"
	"strings"

	"github.com/tidings/tidings/internal/face"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/readiness"
)

// wireReadiness takes the context whose end stops the process.
func (a *App) wireReadiness(lifetime context.Context) {
	b := a.backends
	checks := []readiness.Check{
		{Name: "process", Vital: true, Probe: func(context.Context) error { return checkRunning(lifetime) }},
		{Name: "database", Vital: true, Probe: b.DB.Ping},
		{Name: "providers", Probe: a.checkProviders},
	}
	if b.Realtime != nil {
		checks = append(checks, readiness.Check{Name: "redis", Probe: b.Realtime.Ping})
	}
	a.Readiness = &readiness.Checker{Checks: append(checks, b.checks...), Log: a.Log}
}

func checkRunning(lifetime context.Context) error {
	if lifetime.Err() != nil {
		return problem.New(face.CodeUnavailable, "it is shutting down")
	}
	return nil
}

// checkProviders leaves out the causes, which may name a host or an address.
func (a *App) checkProviders(context.Context) error {
	var down []string
	for _, p := range a.Providers() {
		if !p.Available {
			down = append(down, p.Name)
		}
	}
	if down == nil {
		return nil
	}
	return problem.New(face.CodeUnavailable, "messages wait for %s; /v1/providers says why", strings.Join(down, ", "))
}

func (a *App) isAvailable(ctx context.Context) bool {
	return a.Readiness.Report(ctx).Status != readiness.Unavailable
}
