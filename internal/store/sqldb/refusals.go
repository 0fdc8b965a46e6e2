package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/page"
)

const addressContains = `address LIKE ? ESCAPE '!'`

var patternMarks = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// anywhere makes the parameter of addressContains.
func anywhere(part string) string { return "%" + patternMarks.Replace(part) + "%" }

// refusalKey is the table's key, which orders the opt-outs of one moment.
type refusalKey [5]string

func positionOfRefusal(r consent.Refusal) string {
	key := refusalKey{r.BusinessUnit, r.Recipient.String(), r.Category, string(r.Channel), r.Address}
	encoded, _ := json.Marshal(key) // strings always encode
	return timedPosition(r.CreatedAt, string(encoded))
}

func scanRefusal(rows *sql.Rows) (r consent.Refusal, err error) {
	var recipient string
	err = rows.Scan(timeColumn{&r.CreatedAt}, &r.BusinessUnit, &recipient, &r.Category, &r.Channel, &r.Address)
	r.Recipient, _ = directory.ParseRef(recipient)
	return r, err
}

// Refusals sorts what it finds. An index by time would slow every import of opt-outs, for a list that is seldom read.
func (s consentStore) Refusals(
	ctx context.Context,
	f consent.RefusalFilter,
	p page.Request,
) (page.Of[consent.Refusal], error) {
	const columns = `created_at, business_unit, recipient, category, channel, address`
	conditions, args := equalTo("business_unit", f.BusinessUnit, "category", f.Category, "channel", string(f.Channel))
	conditions = append(conditions, `category <> ?`)
	args = append(args, consent.Tracking.Category)
	// A no that was carried to a new address is listed once, as it was first said.
	earlier := `SELECT 1 FROM opt_outs e WHERE e.business_unit = o.business_unit AND e.recipient = o.recipient
		AND e.category = o.category AND e.channel = o.channel AND (e.created_at, e.address) < (o.created_at, o.address)`
	if f.Part != "" {
		refs := make([]string, len(f.OrOf))
		for i, ref := range f.OrOf {
			refs[i] = ref.String()
		}
		const matches = `(` + addressContains + ` OR recipient IN (SELECT value FROM WANTED))`
		sought := []any{anywhere(f.Part), s.db.engine.list(refs)}
		conditions = append(conditions, matches)
		earlier += ` AND ` + matches
		args = slices.Concat(args, sought, sought)
	}
	conditions = append(conditions, `NOT EXISTS (`+earlier+`)`)
	at, encoded, err := timeAndID(p)
	if err != nil {
		return page.Of[consent.Refusal]{}, err
	}
	if encoded != "" {
		var key refusalKey
		if json.Unmarshal([]byte(encoded), &key) != nil {
			return page.Of[consent.Refusal]{}, page.ErrCursor
		}
		conditions = append(conditions, `(`+columns+`) < (?, ?, ?, ?, ?, ?)`)
		args = append(args, at, key[0], key[1], key[2], key[3], key[4])
	}
	order := ` ORDER BY ` + strings.ReplaceAll(columns, ",", " DESC,") + ` DESC`
	return selectPage(
		ctx,
		s.db,
		p,
		scanRefusal,
		positionOfRefusal,
		`SELECT `+columns+` FROM opt_outs o`+where(conditions)+order,
		args...)
}

func (s consentStore) EachRefuser(
	ctx context.Context,
	unit string,
	limit int,
	visit func(directory.Ref, string),
) (bool, error) {
	const query = `SELECT '', address FROM suppressions
		UNION ALL SELECT recipient, address FROM opt_outs WHERE business_unit = ?
		UNION ALL SELECT f.former, '' FROM opt_outs o CROSS JOIN former_recipients f
			WHERE o.business_unit = ? AND f.ref = o.recipient
		LIMIT ?`
	scan := func(rows *sql.Rows) (struct{}, error) {
		row, err := scanPair[string](rows)
		ref, _ := directory.ParseRef(row.key)
		visit(ref, row.value)
		return struct{}{}, err
	}
	visited, err := selectAll(ctx, s.db, scan, query, unit, unit, limit+1)
	return err == nil && len(visited) <= limit, err
}
