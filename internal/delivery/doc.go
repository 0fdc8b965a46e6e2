// Package delivery takes messages to their providers.
//
// # When something fails
//
//   - A message is claimed durably before every provider call, and only while that call is about to start. Whoever
//     loses the claim makes no call.
//   - If the store is away when an answer comes, the write is retried, never the send.
//   - A call whose outcome is unknown is never repeated without marking the message, and is repeated only at the same
//     provider while that is still one of the message's.
//   - A provider that is down holds its messages, and lets one try now and then.
//   - An in-app message needs no claim. It passes the same gates and is then ensured in its inbox, which may happen
//     twice.
//
// # The parts
//
// The distributor reads a chunk's pending messages, asks the gates, and hands what may go to its provider's station.
// A station belongs to one provider, or to one room there. It starts on first use, and drains when its provider
// changes. Its senders each render one message, claim it, call the provider and record the answer. A sender hands in
// a result together with its next claim, so that both cost one write. While there is a backlog it also renders the
// message after that, and names it to a provider that can then save a round trip.
//
// While notifications are coming, only a few of a campaign's senders render and claim at a time. A notification then
// finds short queues for the processor and for the next commit.
//
// Outages, and the rate limits and pace of providers, are the station's to judge, and are no gates. Failover is only
// the choice of a provider before each claim, made from the message's attempts and the providers' outages.
//
// Work that waits for a provider leaves the common places of the ready list, and stands in that provider's line.
// While the line has room to spare, that costs no write.
package delivery
