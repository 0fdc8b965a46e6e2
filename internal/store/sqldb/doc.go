// Package sqldb keeps everything in SQLite or PostgreSQL, with one text for each statement.
//
// # When something fails
//
// SQLite runs in WAL mode with synchronous=FULL, since a claim must survive a power cut. Writes that share a commit
// do not share a fault: if one statement is refused, each write is committed by itself.
//
// The tables are in the folder migrations, with a file for each database. One that was released never changes.
//
// # Statements
//
// Statements use ? for parameters, and WANTED for a table of the strings in a list parameter. One that looks each
// up in a table ends with eachWanted, and gives rows in no order. SEGMENTED comes before a condition on an index
// that SQLite keeps in segments.
//
// Frequent writes go through the committer. Rare ones that read first use a transaction. Triggers keep the inboxes'
// unread counters. The text that people are searched by is their names and attributes, stored in lower case and
// without accents.
//
// # What makes it fast
//
//   - One committer puts whatever is waiting into one transaction, with no timer. On PostgreSQL, the uses of one
//     statement go as a single statement over arrays.
//   - SQLite's log is copied into the database by a connection of its own, while the committer goes on.
//   - No indexed column changes on a message's way from created to sent, unless it has to be tried again.
//   - SQLite's indexes of recipients and addresses are cut into segments of 4,096 messages, so that a write touches
//     few pages. A look-up probes each segment.
//   - Business units, keys, the catalog, settings and holds are cached under a revision, which each change to them
//     raises. On PostgreSQL each call and batch reads the revision first. A bounce or an opt-out leaves them cached.
//
// # Roll-ups
//
// Charts read roll-ups, for which messages are counted in segments of 4,096. A writer leaves a notice, about once a
// second, that it is writing to a segment. The segment is counted again once the notices stop, or every 30 seconds
// while they go on. The console's searches use the same counts to pass over segments that hold no match.
package sqldb
