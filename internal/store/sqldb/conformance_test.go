package sqldb

import (
	"database/sql"
	"testing"
	"time"

	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/store/storetest"
	"github.com/tidings/tidings/internal/testkit/pgtest"
)

func TestSQLiteConforms(t *testing.T) {
	t.Parallel()
	conform(t, func(t *testing.T) *DB { return openSQLite(t, t.TempDir()) })
}

func TestPostgresConforms(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).Database(t)
	admin, err := sql.Open("pgx", url)
	check(t, err)
	defer admin.Close()
	conform(t, func(t *testing.T) *DB {
		db := openPostgres(t, url)
		// Deleting the rows is far quicker than a new database for each case.
		_, err := admin.ExecContext(t.Context(), `DO $$ DECLARE name text; BEGIN
			FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename NOT IN ('goose_db_version', 'marks', 'business_units')
			LOOP EXECUTE format('DELETE FROM %I', name); END LOOP;
			DELETE FROM business_units WHERE id <> 'default';
		END $$`)
		check(t, err)
		return db
	})
}

func conform(t *testing.T, open func(*testing.T) *DB) {
	t.Run("messages", suite(storetest.Messages, open, (*DB).Messages))
	t.Run("notifications", suite(storetest.Notifications, open, (*DB).Notifications))
	t.Run("providers", suite(storetest.Providers, open, (*DB).Providers))
	t.Run("bulletins", suite(storetest.Bulletins, open, func(db *DB) delivery.Board { return db }))
	t.Run("blobs", suite(storetest.Blobs, open, (*DB).Blobs))
	t.Run("ready", suite(storetest.Ready, open, (*DB).Ready))
	t.Run("directory", suite(storetest.Directory, open, (*DB).Directory))
	t.Run("follows", suite(storetest.Follows, open, (*DB).Directory))
	t.Run("groups", suite(storetest.Groups, open, (*DB).Directory))
	t.Run("campaigns", suite(storetest.Campaigns, open, (*DB).Campaigns))
	t.Run("imports", suite(storetest.Imports, open, (*DB).Imports))
	t.Run("segments", suite(storetest.Segments, open, (*DB).Directory))
	t.Run("pictures", suite(storetest.Pictures, open, (*DB).Pictures))
	t.Run("catalog", suite(storetest.Catalog, open, (*DB).Catalog))
	t.Run("keys", suite(storetest.Keys, open, (*DB).Keys))
	t.Run("sending domains", suite(storetest.SendingDomains, open, (*DB).SendingDomains))
	t.Run("refresh tokens", suite(storetest.RefreshTokens, open, (*DB).RefreshTokens))
	t.Run("holds", suite(storetest.Holds, open, (*DB).Holds))
	t.Run("allowances", suite(storetest.Allowances, open, (*DB).Allowances))
	t.Run("digests", suite(storetest.Digests, open, (*DB).Digests))
	t.Run("consent", suite(storetest.Consent, open, (*DB).Consent))
	t.Run("receipts", suite(storetest.Receipts, open, (*DB).Receipts))
	t.Run("engagements", suite(storetest.Engagements, open, (*DB).Engagements))
	t.Run("replies", suite(storetest.Replies, open, (*DB).Replies))
	t.Run("ledger", suite(storetest.Ledger, open, (*DB).Ledger))
	t.Run("inbox", suite(storetest.Inbox, open, (*DB).Inbox))
	t.Run("push", suite(storetest.Push, open, (*DB).Push))
	t.Run("banners", suite(storetest.Banners, open, (*DB).Banners))
	t.Run("events", suite(storetest.Events, open, (*DB).Events))
	t.Run("entities", suite(storetest.Entities, open, (*DB).Entities))
	t.Run("workflows", suite(storetest.Workflows, open, (*DB).Workflows))
	t.Run("reminders", suite(storetest.Reminders, open, (*DB).Reminders))
	t.Run("reports", suite(storetest.Reports, open, (*DB).Reports))
	t.Run("webhooks", suite(storetest.Webhooks, open, (*DB).Webhooks))
	t.Run("users", suite(storetest.Users, open, (*DB).Users))
	t.Run("tickets", suite(storetest.Tickets, open, (*DB).Tickets))
	t.Run("audit", suite(storetest.Audit, open, (*DB).Audit))
	t.Run("rollups", suite(storetest.Rollups, open, func(db *DB) storetest.Counted {
		return storetest.Counted{Store: db.Messages(), RollupStore: db.Rollups(), Many: (countedLive + 1) << segmentBits}
	}))
	t.Run("scans mend the inbox", func(t *testing.T) { scansMendTheInbox(t, open(t)) })
	t.Run("the backlog is bounded", func(t *testing.T) { backlogIsBounded(t, open(t)) })
	t.Run("a secret is made once", func(t *testing.T) {
		db := open(t)
		secret := func(name string) string {
			value, err := db.Secret(t.Context(), name)
			check(t, err)
			return string(value)
		}
		if first := secret("a"); len(first) != 64 || secret("a") != first || secret("b") == first {
			t.Error("it is short, changes, or is shared")
		}
	})
	t.Run("a watermark is zero until it is set", func(t *testing.T) {
		db := open(t)
		for _, want := range []time.Time{{}, time.UnixMilli(1e12), time.UnixMilli(2e12)} {
			if !want.IsZero() {
				check(t, db.SetWatermark(t.Context(), "repair", want))
			}
			if got, err := db.Watermark(t.Context(), "repair"); err != nil || !got.Equal(want) {
				t.Errorf("got %v, %v, want %v", got, err, want)
			}
		}
	})
	t.Run("a whole goes in or not at all", func(t *testing.T) { wholeIsAtomic(t, open(t)) })
	t.Run("one bad write does not fail its commit group", func(t *testing.T) { badWriteFailsAlone(t, open(t)) })
}

func suite[S any](
	run func(*testing.T, func(*testing.T) S),
	open func(*testing.T) *DB,
	store func(*DB) S,
) func(*testing.T) {
	return func(t *testing.T) { run(t, func(t *testing.T) S { return store(open(t)) }) }
}

func badWriteFailsAlone(t *testing.T, db *DB) {
	insert := func(name string, content any) *statement {
		return db.statement(`INSERT INTO blobs VALUES (?, 0, ?) ON CONFLICT DO NOTHING`, name, content)
	}
	writeOf := func(statements ...*statement) *write {
		return &write{statements: statements, done: make(chan error, 1)}
	}
	before := writeOf(insert("before", []byte("1")))
	after := writeOf(insert("after", []byte("1")))
	bad := writeOf(insert("half", []byte("1")), insert("no content", nil))
	db.committer.commit([]*write{before, bad, after})
	if <-bad.done == nil {
		t.Error("the bad write succeeded")
	}
	for _, good := range []*write{before, after} {
		if err := <-good.done; err != nil || good.statements[0].affected != 1 {
			t.Errorf("a good write changed %d rows: %v", good.statements[0].affected, err)
		}
	}
	if found, err := db.Blobs().Get(t.Context(), []string{"before", "half", "after"}); err != nil || len(found) != 2 ||
		found["half"] != nil {
		t.Errorf("stored %q, %v", found, err)
	}
}

func openSQLite(t *testing.T, folder string) *DB {
	t.Helper()
	db, err := OpenSQLite(t.Context(), folder)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func openPostgres(t *testing.T, url string) *DB {
	t.Helper()
	db, err := OpenPostgres(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
