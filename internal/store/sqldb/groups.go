package sqldb

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/page"
)

const selectGroups = `SELECT id, business_unit, name, rule,
	(SELECT count(*) FROM group_members m WHERE m.business_unit = g.business_unit AND m.group_id = g.id) FROM contact_groups g WHERE `

func scanGroup(rows *sql.Rows) (g directory.Group, err error) {
	var rule []byte
	err = rows.Scan(&g.ID, &g.BusinessUnit, &g.Name, &rule, &g.Members)
	if err != nil || len(rule) == 0 {
		return g, err
	}
	decoder := json.NewDecoder(bytes.NewReader(rule))
	decoder.UseNumber()
	err = decoder.Decode(&g.Rule)
	return g, err
}

func (s directoryStore) Namesakes(ctx context.Context, id string) ([]directory.Group, error) {
	return selectAll(ctx, s.db, scanGroup, `SELECT id, business_unit, name, rule, 0 FROM contact_groups WHERE id = ?`, id)
}

func (s directoryStore) PutGroup(ctx context.Context, g directory.Group) error {
	const put = `INSERT INTO contact_groups (business_unit, id, name, rule) VALUES (?, ?, ?, ?)
		ON CONFLICT (business_unit, id) DO UPDATE
		SET name = excluded.name, rule = coalesce(nullif(excluded.rule, ''), contact_groups.rule)`
	return s.db.exec(ctx, s.db.statement(put, g.BusinessUnit, g.ID, g.Name, optionalJSON(g.Rule)))
}

func (s directoryStore) DeleteGroup(ctx context.Context, unit, id string) error {
	return s.db.change(ctx, func(t *transaction) {
		t.unseen = true
		t.exec(`DELETE FROM contact_groups WHERE business_unit = ? AND id = ?`, unit, id)
		t.exec(`DELETE FROM group_members WHERE business_unit = ? AND group_id = ?`, unit, id)
		t.exec(`DELETE FROM sign_up_forms WHERE business_unit = ? AND group_id = ?`, unit, id)
	})
}

func (s directoryStore) Group(ctx context.Context, unit, id string) (*directory.Group, error) {
	return selectOne(ctx, s.db, scanGroup, selectGroups+`business_unit = ? AND id = ?`, unit, id)
}

func (s directoryStore) Groups(ctx context.Context, unit string, p page.Request) (page.Of[directory.Group], error) {
	after, err := p.Position()
	if err != nil {
		return page.Of[directory.Group]{}, err
	}
	afterUnit, afterID, _ := strings.Cut(after, "\n")
	position := func(g directory.Group) string { return g.BusinessUnit + "\n" + g.ID }
	if unit != "" {
		return selectPage(
			ctx,
			s.db,
			p,
			scanGroup,
			position,
			selectGroups+`business_unit = ? AND id > ? ORDER BY id`,
			unit,
			afterID,
		)
	}
	return selectPage(
		ctx,
		s.db,
		p,
		scanGroup,
		position,
		selectGroups+`(business_unit, id) > (?, ?) ORDER BY business_unit, id`,
		afterUnit,
		afterID,
	)
}

func (s directoryStore) changeMembers(t *transaction, c directory.Changes) {
	if c.Group.ID != "" {
		t.exec(
			`INSERT INTO contact_groups (business_unit, id, name)
				VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
			c.Group.BusinessUnit,
			c.Group.ID,
			c.Group.Name,
		)
	}
	if len(c.Join) > 0 {
		t.exec(`INSERT INTO group_members (business_unit, group_id, ref)
			SELECT ?, ?, wanted.value FROM WANTED WHERE true ON CONFLICT DO NOTHING`,
			c.Group.BusinessUnit, c.Group.ID, s.db.engine.list(distinct(c.Join)))
	}
	if len(c.Leave) > 0 {
		t.exec(
			`DELETE FROM group_members WHERE business_unit = ? AND group_id = ? AND ref IN (SELECT wanted.value FROM WANTED)`,
			c.Group.BusinessUnit,
			c.Group.ID,
			s.db.engine.list(distinct(c.Leave)),
		)
	}
}

// selectMembers makes one text of each, since a driver spends more on a column than on all of its bytes.
// Only the name, which comes last, can hold a line break.
const selectMembers = `SELECT concat_ws('` + "\n" + `', r.ref, r.email, r.phone, r.locale, r.time_zone, CAST(r.active AS INTEGER),
	r.attributes, r.quiet_hours, r.name) FROM `

func scanMember(rows *sql.Rows) (*directory.Member, error) {
	var rest string
	if err := rows.Scan(&rest); err != nil {
		return nil, err
	}
	next := func() (line string) {
		line, rest, _ = strings.Cut(rest, "\n")
		return line
	}
	m := &directory.Member{}
	m.Ref, _ = directory.ParseRef(next())
	m.Email = next()
	m.Phone = next()
	m.Locale = next()
	m.TimeZone = next()
	m.Active = next() == "1"
	if attributes := next(); attributes != "" {
		m.Attributes = []byte(attributes)
	}
	quietHours := next()
	m.Name = rest
	if quietHours == "" {
		return m, nil
	}
	return m, jsonColumn{&m.QuietHours}.Scan(quietHours)
}

// Members merges the ids of several groups first, so that only the recipients that it returns are read.
func (s directoryStore) Members(
	ctx context.Context,
	unit string,
	groups []string,
	after directory.Ref,
	limit int,
) ([]*directory.Member, error) {
	if len(groups) == 1 {
		return selectAll(ctx, s.db, scanMember, selectMembers+`group_members m CROSS JOIN recipients r
			WHERE r.ref = m.ref AND m.business_unit = ? AND m.group_id = ? AND m.ref > ? ORDER BY m.ref LIMIT ?`, unit, groups[0], after.String(), limit)
	}
	var refs []string
	for _, group := range groups {
		last := "~"
		if len(refs) == limit {
			last = refs[limit-1]
		}
		more, err := selectAll(
			ctx,
			s.db,
			scanValue[string],
			`SELECT ref FROM group_members WHERE business_unit = ? AND group_id = ? AND ref > ? AND ref < ? ORDER BY ref LIMIT ?`,
			unit,
			group,
			after.String(),
			last,
			limit,
		)
		if err != nil {
			return nil, err
		}
		refs = append(refs, more...)
		slices.Sort(refs)
		refs = slices.Compact(refs)
		refs = refs[:min(len(refs), limit)]
	}
	members, err := selectWanted(
		ctx,
		s.db,
		scanMember,
		selectMembers+s.db.eachWanted("recipients r", `r.ref = wanted.value`),
		refs,
	)
	if err == nil && len(members) < len(refs) {
		return s.Members(ctx, unit, groups, after, limit) // someone was removed meanwhile, and a short answer means the end
	}
	slices.SortFunc(members, func(a, b *directory.Member) int { return a.Ref.Compare(b.Ref) })
	return members, err
}

func (s directoryStore) GroupRules(ctx context.Context, unit string, ids []string) (map[string]*directory.Rule, error) {
	query := `SELECT g.id, g.business_unit, g.name, g.rule, 0 FROM ` +
		s.db.eachWanted("contact_groups g", `g.id = wanted.value AND g.business_unit = ?`)
	groups, err := selectWanted(ctx, s.db, scanGroup, query, ids, unit)
	rules := make(map[string]*directory.Rule, len(groups))
	for _, g := range groups {
		rules[g.ID] = g.Rule
	}
	return rules, err
}
