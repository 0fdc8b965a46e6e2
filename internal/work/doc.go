// Package work is the ready list: one row for each piece of unfinished work.
//
// # When something fails
//
// No transaction need span two stores, so this is the one way to recover. A row is leased, carried to a handler, and then
// removed or given a new time. A lease is only the row's time moved five seconds ahead, and is renewed while the
// handler runs. So the row of a worker that died simply falls due again, and every handler must be able to run twice.
// The queue only carries leased rows, and may lose or repeat them.
//
// # Taking turns
//
// Urgent, small and large notifications, reminders and campaigns have lanes of their own. Business units take turns
// in each.
//
// A process has a bounded number of places for leased rows. Work that waits for something outside stands in a line,
// whose places belong to that thing alone, so that no provider's backlog is in the way of other work.
//
// Large work, such as a chunk or an import, is leased only by a process that can begin it at once. So is work in a
// line. Other work goes through the queue, unless it comes in ample batches to a process that can do it.
//
// # What makes it fast
//
//   - While a process is less than half full, a small notification's row is born leased, and the process that
//     accepted it goes on with it in memory, if it has the role for its stage.
//   - Once eight rows come at a time, the list lets them gather for 40 ms, unless the batch is full. A large batch
//     costs far less for each row.
//   - Work moves in batches across notifications. Stages in one process pass a batch on without writing the list.
package work
