package sqldb

import (
	"context"
	"database/sql"
	"slices"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/input"
	"github.com/tidings/tidings/internal/page"
)

type directoryStore struct{ db *DB }

// Directory returns the store of business units, sites and recipients.
func (db *DB) Directory() directory.Store { return directoryStore{db} }

const selectUnits = `SELECT id, name, time_zone, locale, region, sender, contact_email FROM business_units`

func scanUnit(rows *sql.Rows) (u directory.Unit, err error) {
	err = rows.Scan(&u.ID, &u.Name, &u.TimeZone, &u.Locale, &u.Region, &u.From, &u.ContactEmail)
	return u, err
}

func (s directoryStore) PutUnit(ctx context.Context, u directory.Unit) error {
	return s.db.changeWith(ctx, `INSERT INTO business_units VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
		name = excluded.name, time_zone = excluded.time_zone, locale = excluded.locale, region = excluded.region,
		sender = excluded.sender, contact_email = excluded.contact_email`,
		u.ID, u.Name, u.TimeZone, u.Locale, u.Region, u.From, u.ContactEmail)
}

func (s directoryStore) Unit(ctx context.Context, id string) (*directory.Unit, error) {
	return cached(s.db, [4]string{"unit", id}, func() (*directory.Unit, error) {
		return selectOne(ctx, s.db, scanUnit, selectUnits+` WHERE id = ?`, id)
	})
}

func (s directoryStore) Units(ctx context.Context, p page.Request) (page.Of[directory.Unit], error) {
	return selectAscending(ctx, s.db, p, scanUnit, func(u directory.Unit) string { return u.ID }, selectUnits+` WHERE id > ? ORDER BY id`)
}

const selectSites = `SELECT id, name, contact_email FROM sites`

func scanSite(rows *sql.Rows) (s directory.Site, err error) {
	err = rows.Scan(&s.ID, &s.Name, &s.ContactEmail)
	return s, err
}

func (s directoryStore) PutSite(ctx context.Context, unit string, site directory.Site) error {
	return s.db.changeWith(ctx, `INSERT INTO sites VALUES (?, ?, ?, ?) ON CONFLICT (business_unit, id) DO UPDATE SET
		name = excluded.name, contact_email = excluded.contact_email`, unit, site.ID, site.Name, site.ContactEmail)
}

func (s directoryStore) DeleteSite(ctx context.Context, unit, id string) error {
	return s.db.changeWith(ctx, `DELETE FROM sites WHERE business_unit = ? AND id = ?`, unit, id)
}

func (s directoryStore) Site(ctx context.Context, unit, id string) (*directory.Site, error) {
	return cached(s.db, [4]string{"site", unit, id}, func() (*directory.Site, error) {
		return selectOne(ctx, s.db, scanSite, selectSites+` WHERE business_unit = ? AND id = ?`, unit, id)
	})
}

func (s directoryStore) Sites(ctx context.Context, unit string, p page.Request) (page.Of[directory.Site], error) {
	return selectAscending(ctx, s.db, p, scanSite, func(s directory.Site) string { return s.ID },
		selectSites+` WHERE business_unit = ? AND id > ? ORDER BY id`, unit)
}

// recipientDetails is the stored form of a recipient's lists and attributes.
type recipientDetails struct {
	UserIDs       []string        `json:"userIds,omitempty"`
	BusinessUnits []string        `json:"businessUnits"`
	Sites         []string        `json:"sites,omitempty"`
	Attributes    input.Object    `json:"attributes,omitempty"`
	Links         []directory.Ref `json:"links,omitempty"`
}

const selectRecipients = `SELECT r.ref, r.name, r.email, r.phone, r.locale, r.time_zone, r.active, r.details FROM `

func scanRecipient(rows *sql.Rows) (*directory.Recipient, error) {
	var r directory.Recipient
	var text string
	var d recipientDetails
	err := rows.Scan(&text, &r.Name, &r.Email, &r.Phone, &r.Locale, &r.TimeZone, &r.Active, jsonColumn{&d})
	ref, _ := directory.ParseRef(text)
	r.Kind, r.ID = ref.Kind, ref.ID
	r.UserIDs, r.BusinessUnits, r.Sites, r.Attributes, r.Links = d.UserIDs, d.BusinessUnits, d.Sites, d.Attributes, d.Links
	return &r, err
}

func (s directoryStore) ChangeRecipient(ctx context.Context, ref directory.Ref, change func(*directory.Recipient) (*directory.Recipient, error)) error {
	return s.db.change(ctx, func(t *transaction) {
		var present, r *directory.Recipient
		if found := selectIn(t, scanRecipient, selectRecipients+`recipients r WHERE ref = ?`, ref.String()); len(found) > 0 {
			present = found[0]
		}
		if t.err == nil {
			r, t.err = change(present)
		}
		t.unseen = !directory.Withdraws(present, r)
		t.exec(`DELETE FROM recipients WHERE ref = ?`, ref.String())
		t.exec(`DELETE FROM memberships WHERE ref = ?`, ref.String())
		if r == nil {
			return
		}
		t.exec(`INSERT INTO recipients VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, ref.String(), r.Name, r.Email, r.Phone, r.Locale, r.TimeZone,
			r.Active, jsonText(recipientDetails{r.UserIDs, r.BusinessUnits, r.Sites, r.Attributes, r.Links}))
		for _, unit := range r.BusinessUnits {
			t.exec(`INSERT INTO memberships VALUES (?, ?, ?)`, ref.String(), unit, r.Active)
		}
	})
}

func distinct(refs []directory.Ref) []string {
	texts := make([]string, len(refs))
	for i, ref := range refs {
		texts[i] = ref.String()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (s directoryStore) Recipients(ctx context.Context, refs []directory.Ref) (map[directory.Ref]*directory.Recipient, error) {
	found, err := selectWanted(ctx, s.db, scanRecipient, selectRecipients+`WANTED CROSS JOIN recipients r WHERE r.ref = wanted.value`, distinct(refs))
	return indexBy(found, (*directory.Recipient).Ref), err
}

func (s directoryStore) ActiveIn(ctx context.Context, refs []directory.Ref) (map[directory.Membership]bool, error) {
	active := make(map[directory.Membership]bool, len(refs))
	_, err := selectWanted(ctx, s.db, func(rows *sql.Rows) (struct{}, error) {
		var text, unit string
		var isActive bool
		err := rows.Scan(&text, &unit, &isActive)
		ref, _ := directory.ParseRef(text)
		active[directory.Membership{Ref: ref, Unit: unit}] = isActive
		return struct{}{}, err
	}, `SELECT m.ref, m.business_unit, m.active FROM WANTED CROSS JOIN memberships m WHERE m.ref = wanted.value`, distinct(refs))
	return active, err
}

func (s directoryStore) ListRecipients(ctx context.Context, f directory.Filter, p page.Request) (page.Of[*directory.Recipient], error) {
	first, last := "", "~"
	if f.Kind != "" {
		first, last = string(f.Kind)+":", string(f.Kind)+";"
	}
	after, err := positionOf(p)
	if err != nil {
		return page.Of[*directory.Recipient]{}, err
	}
	query, args := `recipients r WHERE r.ref > ? AND r.ref < ? ORDER BY r.ref`, []any{max(first, after), last}
	if f.BusinessUnit != "" {
		query = `memberships m CROSS JOIN recipients r WHERE r.ref = m.ref AND m.ref > ? AND m.ref < ? AND m.business_unit = ? ORDER BY m.ref`
		args = append(args, f.BusinessUnit)
	}
	return selectPage(ctx, s.db, p, scanRecipient, func(r *directory.Recipient) string { return r.Ref().String() }, selectRecipients+query, args...)
}
