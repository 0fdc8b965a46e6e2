package sqldb

import "slices"

// rowsAtOnce is how many rows share an INSERT on SQLite, which then keeps its place in the table and its indexes.
const rowsAtOnce = 50

// joinInserts makes one statement of each run of rowsAtOnce like INSERTs. Those no longer learn what they affected.
func joinInserts(statements []*statement) (joined []*statement) {
	for len(statements) >= rowsAtOnce {
		run, row := statements[:rowsAtOnce], statements[0].row
		if row == nil || row.forSeveral == "" || slices.ContainsFunc(run, func(s *statement) bool { return s.row != row }) {
			joined = append(joined, statements[0])
			statements = statements[1:]
			continue
		}
		args := make([]any, 0, rowsAtOnce*len(run[0].args))
		for _, s := range run {
			args = append(args, s.args...)
		}
		joined = append(joined, &statement{query: row.forSeveral, args: args})
		statements = statements[rowsAtOnce:]
	}
	return append(joined, statements...)
}
