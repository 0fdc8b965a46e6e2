// Package notify is the pipeline from a request to its messages.
//
// # When something fails
//
// Any step may run twice. A notification's record and its row in the ready list are written side by side, and the 202
// waits for both.
//
//   - If only the row was stored, the scheduler drops it after about half a minute.
//   - If only the record was, a sweep adds the row. It runs at start and each minute, from a watermark, at most 30
//     days back, 1,000 at a time.
//
// Events, reminders and report runs reach the pipeline through one guard, HandOver. The notification's id derives
// from its cause. The guard makes whichever of its record and row is missing, and stops if the record has another
// hash.
//
// Where one database keeps everything, a small notification that is due and has no files is planned first. Its record,
// chunk, messages and row are then one commit, which is refused if any of them exists, and its claim is the second.
// If it cannot be planned or is refused, it goes step by step, as all others do.
//
// The store of notifications takes batches and promises no atomicity, so that a partitioned table store can stand
// behind it.
//
// # The steps
//
//   - The factory checks a request, and stores it.
//   - The scheduler applies the settings, and freezes template versions, data and addresses in chunks of up to 1,000
//     recipients.
//     Groups and followers are streamed into them by a [Roster], as a campaign's are. A small lane hands on a
//     notification whose crowds turn out large.
//   - The generator turns a chunk into a message for each recipient and channel.
//
// # What is stored
//
// A notification's id has 24 characters: a hash of its business unit and idempotency key, or without a key, the time
// and random bits. With a key it also keeps the SHA-256 of the request's canonical JSON, with attachments as digests,
// by which a replay is told from another request.
package notify
