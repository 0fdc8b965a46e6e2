package app

import (
	"context"

	"github.com/tidings/tidings/internal/allowance"
	"github.com/tidings/tidings/internal/privacy"
	"github.com/tidings/tidings/internal/retention"
	"github.com/tidings/tidings/internal/work"
)

// wireUpkeep adds what deletes data. It follows the wiring of all that keeps any.
func (a *App) wireUpkeep(o Options) {
	b := a.backends
	a.retention = &retention.Service{Policy: o.Retention, Pipeline: a.Notifications, Campaigns: a.Campaigns, Receipts: b.Receipts, Events: b.Events, Reports: a.Reports, Webhooks: a.Webhooks}
	a.Privacy = &privacy.Service{
		People: b.Directory, Directory: a.Directory, Messages: a.Messages, Campaigns: b.Campaigns, Ledger: b.Ledger, Consent: b.Consent,
		Inbox: a.Inbox, Entities: a.Entities, Reminders: a.Reminders, Reports: a.Reports, Tickets: b.DB.Tickets(), Push: a.Push.Store, Pipeline: a.Notifications,
	}
}

// chores returns what the process's roles do beside the work of the ready list. Each runs until its context ends.
func (a *App) chores() (chores []func(context.Context)) {
	b := a.backends
	if b.Realtime != nil { // which is to say that there may be other processes
		chores = append(chores, func(ctx context.Context) { a.distributor.ShareOutages(ctx, b.DB) })
	}
	if a.roles.Has(Events) && b.hostEvents != nil {
		chores = append(chores, func(ctx context.Context) { b.hostEvents.ReceiveEvents(ctx, a.emitQueued, a.isAvailable) })
	}
	if a.roles.Has(Scheduler) {
		chores = append(chores, func(ctx context.Context) { a.Notifications.KeepRepairing(ctx, b.DB) })
	}
	if !a.roles.Has(Automation) {
		return chores
	}
	return append(chores,
		func(ctx context.Context) {
			b.Rollups.RollUp(ctx, func(err error) { a.Log.Warn("messages could not be counted, so charts lag", "error", err) })
		},
		func(ctx context.Context) { a.Inbox.KeepUp(ctx, b.DB, a.Log) },
		func(ctx context.Context) { a.Reminders.FollowRules(ctx, b.DB.Revision) },
		func(ctx context.Context) {
			work.KeepScanning(ctx, []work.Scan{a.Reminders.Repair(), a.Reports.Repair(), a.Users.Sweep(), allowance.Sweep(b.Allowances)}, b.DB, a.Log)
		},
		func(ctx context.Context) {
			work.KeepScanning(ctx, append(a.strandedScans(ctx), a.retention.Scans()...), b.DB, a.Log)
		},
	)
}
