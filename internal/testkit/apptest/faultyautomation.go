package apptest

import (
	"context"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/automation/reminder"
	"github.com/tidings/tidings/internal/automation/report"
	"github.com/tidings/tidings/internal/notify"
)

type faultyEvents struct {
	event.Store
	in *Injector
}

func (s faultyEvents) Ensure(ctx context.Context, all []*event.Record) error {
	return s.in.Do("Events.Ensure", func() error { return s.Store.Ensure(ctx, all) })
}

func (s faultyEvents) Get(ctx context.Context, keys []string) (map[string]*event.Record, error) {
	return Through(s.in, "Events.Get", func() (map[string]*event.Record, error) { return s.Store.Get(ctx, keys) })
}

func (s faultyEvents) Advance(ctx context.Context, all []*event.Record) ([]bool, error) {
	return Through(s.in, "Events.Advance", func() ([]bool, error) { return s.Store.Advance(ctx, all) })
}

type faultyEntities struct {
	entity.Store
	in *Injector
}

func (s faultyEntities) PutSnapshots(ctx context.Context, all []*entity.Snapshot) error {
	return s.in.Do("Entities.PutSnapshots", func() error { return s.Store.PutSnapshots(ctx, all) })
}

func (s faultyEntities) Snapshots(ctx context.Context, keys []entity.Key) (map[entity.Key]*entity.Snapshot, error) {
	return Through(
		s.in,
		"Entities.Snapshots",
		func() (map[entity.Key]*entity.Snapshot, error) { return s.Store.Snapshots(ctx, keys) },
	)
}

func (s faultyEntities) PutEntries(ctx context.Context, all []*entity.Entry) error {
	return s.in.Do("Entities.PutEntries", func() error { return s.Store.PutEntries(ctx, all) })
}

type faultyReminders struct {
	reminder.Store
	in *Injector
}

func (s faultyReminders) Write(ctx context.Context, all []*reminder.Reminder) ([]bool, error) {
	return Through(s.in, "Reminders.Write", func() ([]bool, error) { return s.Store.Write(ctx, all) })
}

func (s faultyReminders) Get(ctx context.Context, ids []string) (map[string]*reminder.Reminder, error) {
	return Through(s.in, "Reminders.Get", func() (map[string]*reminder.Reminder, error) { return s.Store.Get(ctx, ids) })
}

func (s faultyReminders) Of(ctx context.Context, keys []entity.Key) ([]*reminder.Reminder, error) {
	return Through(s.in, "Reminders.Of", func() ([]*reminder.Reminder, error) { return s.Store.Of(ctx, keys) })
}

type faultyReports struct {
	report.Store
	in *Injector
}

func (s faultyReports) Subscription(ctx context.Context, id string) (*report.Subscription, error) {
	return Through(
		s.in,
		"Reports.Subscription",
		func() (*report.Subscription, error) { return s.Store.Subscription(ctx, id) },
	)
}

func (s faultyReports) WriteRun(ctx context.Context, r *report.Run) (bool, error) {
	return Through(s.in, "Reports.WriteRun", func() (bool, error) { return s.Store.WriteRun(ctx, r) })
}

func (s faultyReports) Run(ctx context.Context, id string) (*report.Run, error) {
	return Through(s.in, "Reports.Run", func() (*report.Run, error) { return s.Store.Run(ctx, id) })
}

func (s faultyNotifications) EnsureAll(
	ctx context.Context,
	all []*notify.Notification,
) ([]*notify.Notification, error) {
	ensure := func() ([]*notify.Notification, error) { return s.Store.EnsureAll(ctx, all) }
	return Through(s.in, "Notifications.Ensure", ensure)
}
