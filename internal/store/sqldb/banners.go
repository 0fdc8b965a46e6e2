package sqldb

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/tidings/tidings/internal/inbox"
	"github.com/tidings/tidings/internal/page"
)

type bannerStore struct{ db *DB }

// Banners returns the store of banners.
func (db *DB) Banners() inbox.BannerStore { return bannerStore{db} }

func (s bannerStore) Put(ctx context.Context, b *inbox.Banner) error {
	return s.db.exec(ctx, s.db.statement(`INSERT INTO banners VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
		business_unit = excluded.business_unit, starts_at = excluded.starts_at, ends_at = excluded.ends_at, body = excluded.body`,
		b.ID, b.BusinessUnit, millis(b.StartsAt), cmp.Or(millis(b.EndsAt), math.MaxInt64), jsonText(b)))
}

func (s bannerStore) Get(ctx context.Context, id string) (*inbox.Banner, error) {
	return selectOne(ctx, s.db, scanJSON[inbox.Banner], `SELECT body FROM banners WHERE id = ?`, id)
}

func (s bannerStore) Delete(ctx context.Context, id string) error {
	return s.db.exec(ctx, s.db.statement(`DELETE FROM banners WHERE id = ?`, id), s.db.statement(`DELETE FROM dismissals WHERE banner = ?`, id))
}

func (s bannerStore) List(ctx context.Context, unit string, p page.Request) (page.Of[*inbox.Banner], error) {
	return selectNewest(ctx, s.db, "banners", unit, p, func(b *inbox.Banner) string { return b.ID })
}

func (s bannerStore) Showing(ctx context.Context, units []string, at time.Time, reader string) ([]*inbox.Banner, error) {
	return selectWanted(ctx, s.db, scanJSON[*inbox.Banner], `SELECT body FROM WANTED CROSS JOIN banners b WHERE business_unit = wanted.value
		AND starts_at <= ? AND ends_at > ? AND NOT EXISTS (SELECT 1 FROM dismissals WHERE banner = b.id AND reader = ?)`, units, millis(at), millis(at), reader)
}

func (s bannerStore) Dismiss(ctx context.Context, id, reader string) error {
	return s.db.exec(ctx, s.db.statement(`INSERT INTO dismissals VALUES (?, ?) ON CONFLICT DO NOTHING`, id, reader))
}
