package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/config"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/queue/azurequeue"
	"github.com/tidings/tidings/internal/store/azure"
	"github.com/tidings/tidings/internal/upkeep/readiness"
	"github.com/tidings/tidings/internal/work"
)

// UseAzure puts the services that the configuration names in the place of the database's own.
func (b *Backends) UseAzure(ctx context.Context, c config.Azure, log *slog.Logger) error {
	account := azure.Account{ConnectionString: c.ConnectionString, Name: c.Account, ClientID: c.ClientID}
	// Blobs come first, as tables keep their large records in them.
	if c.Uses(config.AzureBlob) {
		blobs, err := azure.OpenBlobs(ctx, account)
		if err != nil {
			return fmt.Errorf("azure: opening Blob Storage: %w", err)
		}
		b.Blobs = blobs
		b.Wholes = nil
		b.checks = append(b.checks, readiness.Check{Name: "azure-blob", Vital: true, Probe: blobs.Ping})
	}
	if c.Uses(config.AzureTable) {
		tables, err := azure.OpenTables(ctx, account, b.Blobs)
		if err != nil {
			return fmt.Errorf("azure: opening Table Storage: %w", err)
		}
		b.Notifications = tables.Notifications()
		b.Wholes = nil
		b.Receipts = tables.Receipts()
		b.Inbox = tables.Inbox()
		b.Events = tables.Events()
		b.Entities = tables.Entities()
		b.Reminders = tables.Reminders()
		b.outlastsRestore = true
		b.Messages, b.Rollups = b.DB.RollupsOf(tables.Messages())
		b.checks = append(b.checks, readiness.Check{Name: "azure-table", Vital: true, Probe: tables.Ping})
	}
	if c.Uses(config.AzureQueue) {
		q, err := azurequeue.Open(ctx, account, log)
		if err != nil {
			return fmt.Errorf("azure: opening Queue Storage: %w", err)
		}
		b.closeQueue()
		b.Queue, b.hostEvents, b.closeQueue = q, q, func() {}
		b.checks = append(b.checks, readiness.Check{Name: "azure-queue", Vital: true, Probe: q.Ping})
	}
	return checkLayout(ctx, b.DB, c)
}

// emitQueued takes an event that the host put into the queue. Whoever can write there speaks for the installation.
func (a *App) emitQueued(ctx context.Context, message []byte) error {
	var e event.Event
	err := input.JSON(message, &e)
	if err == nil {
		err = a.Refresh(ctx)
	}
	if err == nil {
		err = panics.Catch(func() error { return a.Events.EmitQueued(ctx, &e) })
	}
	return err
}

// checkLayout refuses to look for data in another place than the one that has it.
func checkLayout(ctx context.Context, marks work.Bookmarks, azure config.Azure) error {
	const name = "layout"
	wanted := slices.DeleteFunc(
		[]string{config.AzureTable, config.AzureBlob},
		func(service string) bool { return !azure.Uses(service) },
	)
	layout := cmp.Or(strings.Join(wanted, " and "), "neither table nor blob")
	stored, err := marks.Bookmark(ctx, name)
	switch {
	case err != nil || stored.Place == layout:
		return err
	case stored.Place == "":
		return marks.SetBookmark(ctx, name, work.Bookmark{Place: layout})
	}
	return fmt.Errorf(
		"azure.use: this database was begun with %s on Azure, and the configuration has %s; Tidings does not move data, so put that back or begin a new database",
		stored.Place,
		layout,
	)
}
