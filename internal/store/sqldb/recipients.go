package sqldb

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/tidings/tidings/internal/directory"
)

// recipientDetails is the stored form of a recipient's lists.
type recipientDetails struct {
	UserIDs       []string        `json:"userIds,omitempty"`
	BusinessUnits []string        `json:"businessUnits"`
	Sites         []string        `json:"sites,omitempty"`
	Links         []directory.Ref `json:"links,omitempty"`
}

const (
	recipientColumns = `r.ref, r.name, r.email, r.phone, r.locale, r.time_zone, r.active, r.attributes, r.details, r.quiet_hours`
	selectRecipients = `SELECT ` + recipientColumns + ` FROM `
)

func scanRecipient(rows *sql.Rows) (*directory.Recipient, error) { return scanRecipientAnd(rows) }

// scanRecipientAnd also reads the columns that follow the recipient's.
func scanRecipientAnd(rows *sql.Rows, more ...any) (*directory.Recipient, error) {
	var r directory.Recipient
	var text string
	var d recipientDetails
	columns := []any{
		&text, &r.Name, &r.Email, &r.Phone, &r.Locale, &r.TimeZone, &r.Active,
		jsonColumn{&r.Attributes}, jsonColumn{&d}, jsonColumn{&r.QuietHours},
	}
	err := rows.Scan(append(columns, more...)...)
	ref, _ := directory.ParseRef(text)
	r.Kind, r.ID = ref.Kind, ref.ID
	r.UserIDs = d.UserIDs
	r.BusinessUnits = d.BusinessUnits
	r.Sites = d.Sites
	r.Links = d.Links
	return &r, err
}

func (s directoryStore) ChangeRecipients(ctx context.Context, m directory.Match,
	change func(map[directory.Ref]*directory.Recipient) (directory.Changes, error),
) error {
	return s.db.change(ctx, func(t *transaction) {
		present := s.match(t, m)
		if m.Further != nil && t.err == nil {
			maps.Copy(present, s.match(t, m.Further(present)))
		}
		var c directory.Changes
		if t.err == nil {
			c, t.err = change(present)
		}
		areNew := areAllNew(t, present, c)
		rows := s.prepareRows(c.Put, areNew)
		t.unseen = true
		s.carryRefusals(t, present, c)
		s.handOn(t, present, c)
		s.remove(t, present, c)
		s.forget(t, c.Forget)
		if !areNew {
			s.changeMemberships(t, present, c.Put)
			s.changeMembers(t, c)
		}
		var logins []*statement
		for _, r := range c.Put {
			logins = append(logins, s.loginChanges(present[r.Ref()], r, c.ClaimedBy)...)
		}
		t.execRows(logins)
		if c.Confirms {
			s.confirmLogins(t, present, c.Put)
		}
		for some := range rows {
			t.execRows(some)
		}
		if areNew {
			s.admit(t, c)
		}
		s.relink(t, c.Merged)
	})
}

func (s directoryStore) remove(t *transaction, present map[directory.Ref]*directory.Recipient, c directory.Changes) {
	gone := slices.Clone(c.Remove)
	for _, former := range c.Merged {
		gone = append(gone, former.Ref)
	}
	if len(gone) == 0 {
		return
	}
	byUnit := map[string][]directory.Ref{}
	var logins []*statement
	for _, ref := range gone {
		if r := present[ref]; r != nil {
			t.unseen = t.unseen && !directory.Withdraws(r, nil)
			logins = append(logins, s.loginChanges(r, nil, "")...)
			for _, unit := range r.BusinessUnits {
				byUnit[unit] = append(byUnit[unit], ref)
			}
		}
	}
	removed := s.db.engine.list(distinct(gone))
	t.exec(`DELETE FROM recipients WHERE ref IN (SELECT wanted.value FROM WANTED)`, removed)
	t.exec(`DELETE FROM push_subscriptions WHERE owner IN (SELECT wanted.value FROM WANTED)`, removed)
	for unit, refs := range byUnit {
		unfollowAll(t, unit, refs)
		leaving := s.db.engine.list(distinct(refs))
		t.exec(
			`DELETE FROM memberships WHERE business_unit = ? AND ref IN (SELECT wanted.value FROM WANTED)`,
			unit,
			leaving,
		)
		t.exec(`DELETE FROM group_members WHERE business_unit = ? AND ref IN (SELECT wanted.value FROM WANTED)
			AND group_id IN (SELECT id FROM contact_groups WHERE business_unit = ?)`, unit, leaving, unit)
	}
	t.execRows(logins)
}

func (s directoryStore) changeMemberships(
	t *transaction,
	present map[directory.Ref]*directory.Recipient,
	put []*directory.Recipient,
) {
	type standing struct {
		unit   string
		active bool
	}
	changed := map[standing][]directory.Ref{}
	for _, r := range put {
		before := present[r.Ref()]
		withdraw(t, before, r)
		for _, unit := range r.BusinessUnits {
			if !before.In(unit) || before.Active != r.Active {
				changed[standing{unit, r.Active}] = append(changed[standing{unit, r.Active}], r.Ref())
			}
		}
	}
	for to, refs := range changed {
		t.exec(
			`INSERT INTO memberships (business_unit, ref, active)
				SELECT ?, wanted.value, ? FROM WANTED WHERE true
				ON CONFLICT (business_unit, ref) DO UPDATE SET active = excluded.active`,
			to.unit,
			to.active,
			s.db.engine.list(distinct(refs)),
		)
	}
}

func (s directoryStore) match(t *transaction, m directory.Match) map[directory.Ref]*directory.Recipient {
	emails := make([]string, len(m.Emails))
	for i, email := range m.Emails {
		emails[i] = lowerASCII(email)
	}
	slices.Sort(emails) // so that the index is walked once
	found := map[directory.Ref]*directory.Recipient{}
	for condition, wanted := range map[string][]string{
		`r.ref = wanted.value`:                            distinct(m.Refs),
		`lower(r.email) = wanted.value AND r.email <> ''`: emails,
		`r.phone = wanted.value AND r.phone <> ''`:        m.Phones,
	} {
		if len(wanted) > 0 {
			rows := selectIn(
				t,
				scanRecipient,
				selectRecipients+s.db.eachWanted("recipients r", condition),
				s.db.engine.list(wanted),
			)
			maps.Copy(found, indexBy(rows, (*directory.Recipient).Ref))
		}
	}
	return found
}

// withdraw takes someone out of the business units that they leave, and lets the gates know.
func withdraw(t *transaction, before, after *directory.Recipient) {
	if before == nil {
		return
	}
	t.unseen = t.unseen && !directory.Withdraws(before, after)
	for _, unit := range before.BusinessUnits {
		if !after.In(unit) {
			unfollowAll(t, unit, []directory.Ref{before.Ref()})
			t.exec(`DELETE FROM memberships WHERE business_unit = ? AND ref = ?`, unit, before.Ref().String())
			t.exec(`DELETE FROM group_members WHERE business_unit = ? AND ref = ?
				AND group_id IN (SELECT id FROM contact_groups WHERE business_unit = ?)`, unit, before.Ref().String(), unit)
		}
	}
}

func distinct(refs []directory.Ref) []string {
	texts := make([]string, len(refs))
	for i, ref := range refs {
		texts[i] = ref.String()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (s directoryStore) Recipients(
	ctx context.Context,
	refs []directory.Ref,
) (map[directory.Ref]*directory.Recipient, error) {
	found, err := selectWanted(
		ctx,
		s.db,
		scanRecipient,
		selectRecipients+s.db.eachWanted("recipients r", `r.ref = wanted.value`),
		distinct(refs),
	)
	if err != nil {
		return nil, err
	}
	byRef := indexBy(found, (*directory.Recipient).Ref)
	return byRef, s.addSuccessors(ctx, refs, byRef)
}

func (s directoryStore) ActiveIn(
	ctx context.Context,
	unit string,
	refs []directory.Ref,
) (map[directory.Ref]bool, error) {
	rows, err := selectWanted(
		ctx,
		s.db,
		scanPair[bool],
		`SELECT m.ref, m.active FROM `+
			s.db.eachWanted("memberships m", `m.ref = wanted.value AND m.business_unit = ?`),
		distinct(refs),
		unit,
	)
	if err != nil {
		return nil, err
	}
	active := make(map[directory.Ref]bool, len(rows))
	note := func(rows []pair[bool]) {
		for _, row := range rows {
			ref, _ := directory.ParseRef(row.key)
			active[ref] = row.value
		}
	}
	note(rows)
	rows, err = selectWanted(
		ctx,
		s.db,
		scanPair[bool],
		`SELECT f.former, m.active FROM WANTED CROSS JOIN former_recipients f
		CROSS JOIN memberships m WHERE f.former = wanted.value AND m.ref = f.ref AND m.business_unit = ?`,
		absent(refs, active),
		unit,
	)
	note(rows)
	return active, err
}
