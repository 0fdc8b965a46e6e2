package sqldb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tidings/tidings/internal/lib/memo"
)

// PostgreSQL spends far more on a statement than on a row, so the uses of one rowQuery
// are sent as a single statement over arrays.

// merge groups the statements that share a rowQuery, each group at the place of its first.
func merge(statements []*statement) [][]*statement {
	var groups [][]*statement
	places := map[*rowQuery]int{}
	for _, s := range statements {
		if place, seen := places[s.row]; seen && s.row != nil {
			groups[place] = append(groups[place], s)
		} else {
			places[s.row] = len(groups)
			groups = append(groups, []*statement{s})
		}
	}
	return groups
}

// queueMerged adds a group to a batch, and has the answer set what each statement affected.
func queueMerged(batch *pgx.Batch, group []*statement) {
	query, arrays := overArrays(group)
	key := group[0].row.insertedKey
	if key == "" {
		batch.Queue(query+" RETURNING given.place", arrays...).Query(func(rows pgx.Rows) error {
			var place int
			_, err := pgx.ForEachRow(rows, []any{&place}, func() error {
				group[place-1].affected = 1
				return nil
			})
			return err
		})
		return
	}
	returning := " RETURNING " + key + ", 0"
	if group[0].row.numbered {
		returning = " RETURNING " + key + ", seq"
	}
	batch.Queue(query+returning, arrays...).Query(func(rows pgx.Rows) error {
		byKey := make(map[string]*statement, len(group))
		for _, s := range slices.Backward(group) { // of two with one key, the first goes in
			byKey[s.args[0].(string)] = s
		}
		var name string
		var seq int64
		_, err := pgx.ForEachRow(rows, []any{&name, &seq}, func() error {
			byKey[name].affected = 1
			byKey[name].seq = seq
			return nil
		})
		return err
	})
}

// overArrays returns the statement for a whole group, and one array for each of its parameters.
func overArrays(group []*statement) (query string, arrays []any) {
	kinds := make([]string, len(group[0].args))
	arrays = make([]any, len(kinds))
	for i := range kinds {
		arrays[i], kinds[i] = arrayOf(group, i)
	}
	row := group[0].row
	query, _ = arrayQueries.Get(row, func() (string, error) { return arrayQuery(row, kinds), nil })
	return query, arrays
}

var arrayQueries memo.Map[*rowQuery, string]

// arrayQuery reads the parameters from the table given, which has a column for each array, and each row's place.
func arrayQuery(row *rowQuery, kinds []string) string {
	var arrays, columns []string
	for i, kind := range kinds {
		arrays = append(arrays, unseen(fmt.Sprintf("$%d::%s[]", i+1, kind)))
		columns = append(columns, fmt.Sprint("p", i+1))
	}
	unnest := "unnest(" + strings.Join(arrays, ", ") + ")"
	given := "given(" + strings.Join(columns, ", ") + ", place)"
	return nameParameters(row.forEach(unnest+" WITH ORDINALITY AS "+given), "given.p")
}

// arrayOf gathers one parameter of each statement. Only text may be NULL.
func arrayOf(group []*statement, index int) (array any, kind string) {
	switch group[0].args[index].(type) {
	case int:
		return column[int](group, index), "bigint"
	case int64:
		return column[int64](group, index), "bigint"
	case bool:
		return column[bool](group, index), "boolean"
	case []byte:
		return column[[]byte](group, index), "bytea"
	}
	texts := make(pgtype.FlatArray[pgtype.Text], len(group))
	for i, s := range group {
		texts[i].String, texts[i].Valid = s.args[index].(string)
	}
	return texts, "text"
}

func column[T any](group []*statement, index int) []T {
	values := make([]T, len(group))
	for i, s := range group {
		values[i] = s.args[index].(T)
	}
	return values
}
