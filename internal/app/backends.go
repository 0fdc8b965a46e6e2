package app

import (
	"context"
	"log/slog"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/automation/reminder"
	"github.com/tidings/tidings/internal/automation/report"
	"github.com/tidings/tidings/internal/automation/workflow"
	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/campaign"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/digest"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/engagement"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/host/statushook"
	"github.com/tidings/tidings/internal/imports"
	"github.com/tidings/tidings/internal/inbound/reply"
	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/picture"
	"github.com/tidings/tidings/internal/provider/registry"
	"github.com/tidings/tidings/internal/queue"
	"github.com/tidings/tidings/internal/queue/azurequeue"
	"github.com/tidings/tidings/internal/queue/river"
	"github.com/tidings/tidings/internal/realtime"
	"github.com/tidings/tidings/internal/sms"
	"github.com/tidings/tidings/internal/store/sqldb"
	"github.com/tidings/tidings/internal/upkeep/readiness"
	"github.com/tidings/tidings/internal/work"
	"github.com/tidings/tidings/internal/work/allowance"
)

// Backends is where things are kept. Only Wholes spans several, and nothing needs it, so each can be replaced alone.
type Backends struct {
	DB            *sqldb.DB
	Directory     directory.Store
	Catalog       catalog.Store
	Holds         gate.HoldStore
	Providers     registry.Store
	Allowances    allowance.Store
	Digests       digest.Store
	Campaigns     campaign.Store
	Imports       imports.Store
	Pictures      picture.Store
	Ready         work.Store
	Notifications notify.Store
	// Wholes is nil unless Notifications, Messages, Blobs and Ready are all the database's.
	Wholes      notify.WholeStore
	Messages    message.Store
	Rollups     message.RollupStore
	Receipts    message.ReceiptStore
	Engagements engagement.Store
	Ledger      sms.LedgerStore
	Consent     consent.Store
	Inbox       inbox.Store
	Banners     inbox.BannerStore
	Events      event.Store
	Entities    entity.Store
	Reminders   reminder.Store
	Workflows   workflow.Store
	Reports     report.Store
	Webhooks    statushook.Store
	Replies     reply.Store
	// Realtime is nil in a process that shares its realtime events with no other.
	Realtime realtime.Log
	Blobs    blob.Store
	Queue    queue.Queue

	closeQueue func()
	// hostEvents is nil unless the host has a queue to put events into.
	hostEvents *azurequeue.Queue
	// outlastsRestore says that messages are kept where a restore of the database does not reach.
	outlastsRestore bool
	// checks are of the backends beside the database.
	checks []readiness.Check
}

// OpenBackends opens PostgreSQL when a URL is given, and else SQLite in the data folder.
func OpenBackends(ctx context.Context, databaseURL, dataFolder string, log *slog.Logger) (*Backends, error) {
	if databaseURL == "" {
		db, err := sqldb.OpenSQLite(ctx, dataFolder)
		if err != nil {
			return nil, err
		}
		return backendsOn(db, queue.NewMemory(), func() {}), nil
	}
	config, err := sqldb.PostgresConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	db, err := sqldb.OpenPostgres(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	q, err := river.Open(ctx, config, log)
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return backendsOn(db, q, q.Close), nil
}

func backendsOn(db *sqldb.DB, q queue.Queue, closeQueue func()) *Backends {
	return &Backends{
		DB:            db,
		Directory:     db.Directory(),
		Catalog:       db.Catalog(),
		Holds:         db.Holds(),
		Providers:     db.Providers(),
		Campaigns:     db.Campaigns(),
		Imports:       db.Imports(),
		Pictures:      db.Pictures(),
		Ready:         db.Ready(),
		Allowances:    db.Allowances(),
		Digests:       db.Digests(),
		Receipts:      db.Receipts(),
		Engagements:   db.Engagements(),
		Ledger:        db.Ledger(),
		Consent:       db.Consent(),
		Inbox:         db.Inbox(),
		Banners:       db.Banners(),
		Events:        db.Events(),
		Entities:      db.Entities(),
		Reminders:     db.Reminders(),
		Workflows:     db.Workflows(),
		Reports:       db.Reports(),
		Webhooks:      db.Webhooks(),
		Replies:       db.Replies(),
		Notifications: db.Notifications(),
		Wholes:        db.Wholes(),
		Messages:      db.Messages(),
		Rollups:       db.Rollups(),
		Blobs:         db.Blobs(),
		Queue:         q,
		closeQueue:    closeQueue,
	}
}

// Close must follow the end of all work.
func (b *Backends) Close() error {
	b.closeQueue()
	return b.DB.Close()
}
