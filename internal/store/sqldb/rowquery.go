package sqldb

import "strings"

// rowQuery is an INSERT, UPDATE or DELETE of one row, which an engine may run for many rows at once.
// A rowInsert, a rowUpdate or a rowDelete makes it.
type rowQuery struct {
	forOne string
	// forSeveral is an INSERT of rowsAtOnce rows, with the parameters of one after those of another.
	forSeveral string
	// forEach returns the statement that does the same for each row of a table. It has the same parameters, in
	// whose place the engine puts that table's columns.
	forEach func(source string) string
	// insertedKey and numbered are an INSERT's key and numbered.
	insertedKey string
	numbered    bool
}

func (db *DB) row(q *rowQuery, args ...any) *statement {
	return &statement{query: q.forOne, args: args, row: q}
}

type rowInsert struct {
	table, columns string
	// values is a parameter for each column, unless it is given.
	values string
	// onConflict is what follows ON CONFLICT. Without it, a conflict is an error.
	onConflict string
	// key is the key column, which must be the first parameter. A transaction needs none.
	key string
	// numbered says that the table gives each row a seq.
	numbered bool
}

func (r rowInsert) query() *rowQuery {
	into := "INSERT INTO " + r.table + " (" + r.columns + ") "
	values := r.values
	if values == "" {
		values = "?" + strings.Repeat(", ?", strings.Count(r.columns, ","))
	}
	onConflict := ""
	if r.onConflict != "" {
		onConflict = " ON CONFLICT " + r.onConflict
	}
	return &rowQuery{
		forOne:     into + "VALUES (" + values + ")" + onConflict,
		forSeveral: into + "VALUES (" + values + ")" + strings.Repeat(", ("+values+")", rowsAtOnce-1) + onConflict,
		forEach: func(source string) string {
			return into + "SELECT " + values + " FROM " + source + onConflict
		},
		insertedKey: r.key,
		numbered:    r.numbered,
	}
}

// strict returns the insert for which a conflict is an error.
func (r rowInsert) strict() *rowQuery {
	r.onConflict = ""
	return r.query()
}

type rowUpdate struct{ table, set, where string }

func (r rowUpdate) query() *rowQuery {
	update := "UPDATE " + r.table + " SET " + r.set
	return &rowQuery{
		forOne:  update + " WHERE " + r.where,
		forEach: func(source string) string { return update + " FROM " + source + " WHERE " + r.where },
	}
}

type rowDelete struct{ table, where string }

func (r rowDelete) query() *rowQuery {
	from := "DELETE FROM " + r.table
	return &rowQuery{
		forOne:  from + " WHERE " + r.where,
		forEach: func(source string) string { return from + " USING " + source + " WHERE " + r.where },
	}
}
