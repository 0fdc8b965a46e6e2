package sqldb

import (
	"context"
	"database/sql"
	"math"
	"slices"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/automation/reminder"
	"github.com/tidings/tidings/internal/lib/page"
)

type reminderStore struct{ db *DB }

// Reminders returns the store of reminders.
func (db *DB) Reminders() reminder.Store { return reminderStore{db} }

var (
	insertReminder = rowInsert{
		table:      "reminders",
		columns:    `id, version, entity, business_unit, due_at, status, is_open, is_failed, body`,
		values:     `?, 1, ?, ?, ?, ?, ?, ?, ?`,
		onConflict: `DO NOTHING`,
		key:        "id",
	}.query()
	// claimReminder names no indexed column, so SQLite leaves the indexes alone.
	claimReminder = rowUpdate{
		table: "reminders",
		set:   `version = version + 1, (status, body) = (?, ?)`,
		where: `id = ? AND version = ?`,
	}.query()
	replaceReminder = rowUpdate{
		table: "reminders",
		set:   `version = version + 1, (due_at, status, is_open, is_failed, body) = (?, ?, ?, ?, ?)`,
		where: `id = ? AND version = ?`,
	}.query()
)

func scanReminder(rows *sql.Rows) (*reminder.Reminder, error) {
	r := &reminder.Reminder{}
	return r, rows.Scan(&r.Version, jsonColumn{r})
}

func (s reminderStore) Write(ctx context.Context, all []*reminder.Reminder) ([]bool, error) {
	statements := make([]*statement, len(all))
	for i, r := range all {
		switch {
		case r.Version == 0:
			statements[i] = s.db.row(
				insertReminder,
				r.ID,
				r.String(),
				r.BusinessUnit,
				millis(r.DueAt),
				string(r.Status),
				r.IsOpen(),
				r.Status == reminder.Failed,
				jsonText(r),
			)
		case r.Status == reminder.Dispatching:
			statements[i] = s.db.row(claimReminder, string(r.Status), jsonText(r), r.ID, r.Version)
		default:
			statements[i] = s.db.row(
				replaceReminder,
				millis(r.DueAt),
				string(r.Status),
				r.IsOpen(),
				r.Status == reminder.Failed,
				jsonText(r),
				r.ID,
				r.Version,
			)
		}
	}
	written, err := s.db.execEach(ctx, statements)
	for i := range written {
		if written[i] {
			all[i].Version++
		}
	}
	return written, err
}

func (s reminderStore) Get(ctx context.Context, ids []string) (map[string]*reminder.Reminder, error) {
	found, err := selectWanted(
		ctx,
		s.db,
		scanReminder,
		`SELECT version, body FROM `+s.db.eachWanted("reminders r", `r.id = wanted.value`),
		ids,
	)
	return indexBy(found, func(r *reminder.Reminder) string { return r.ID }), err
}

func (s reminderStore) Of(ctx context.Context, entities []entity.Key) ([]*reminder.Reminder, error) {
	return selectWanted(
		ctx,
		s.db,
		scanReminder,
		`SELECT version, body FROM `+s.db.eachWanted("reminders", `entity = wanted.value`),
		entityKeys(entities),
	)
}

func (s reminderStore) List(
	ctx context.Context,
	f reminder.Filter,
	p page.Request,
) (page.Of[*reminder.Reminder], error) {
	conditions, args := equalTo("business_unit", f.BusinessUnit, "status", string(f.Status))
	switch {
	case !f.DueBefore.IsZero():
		conditions = append(conditions, `is_open AND due_at < ?`)
		args = append(args, millis(f.DueBefore))
	case f.Status == reminder.Planned || f.Status == reminder.Dispatching:
		conditions = append(conditions, `is_open`)
	case f.Status == reminder.Failed:
		conditions = append(conditions, `is_failed`)
	}
	if s.db.IsShared() {
		return selectByTime(ctx, s.db, p, scanReminder, positionOfReminder, selectReminders, "due_at", conditions, args)
	}
	return s.listByRow(ctx, p, conditions, args)
}

const selectReminders = `SELECT version, body FROM reminders`

func positionOfReminder(r *reminder.Reminder) string { return timedPosition(r.DueAt, r.ID) }

// listByRow is for SQLite, whose indexes have those of one instant in the order of their rows. It takes the rest of the
// cursor's instant by itself, as SQLite would go through all of that to find a pair of time and row.
func (s reminderStore) listByRow(
	ctx context.Context,
	p page.Request,
	conditions []string,
	args []any,
) (page.Of[*reminder.Reminder], error) {
	at, id, err := timeAndID(p)
	if err != nil {
		return page.Of[*reminder.Reminder]{}, err
	}
	first := func(further string, furtherArgs ...any) ([]*reminder.Reminder, error) {
		query := selectReminders + where(append(conditions, further)) + ` ORDER BY due_at, rowid LIMIT ?`
		return selectAll(ctx, s.db, scanReminder, query, slices.Concat(args, furtherArgs, []any{p.Size() + 1})...)
	}
	var found []*reminder.Reminder
	if id == "" {
		at = math.MinInt64
	} else {
		// A reminder is never deleted, so the cursor's row is still there.
		found, err = first(`due_at = ? AND rowid > (SELECT rowid FROM reminders WHERE id = ?)`, at, id)
	}
	if err == nil && len(found) <= p.Size() {
		var later []*reminder.Reminder
		later, err = first(`due_at > ?`, at)
		found = append(found, later...)
	}
	return page.Cut(found, p, positionOfReminder), err
}
