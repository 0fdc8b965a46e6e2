// Package event works out what follows from the host's entity events.
//
// An event is stored with a row in the ready list, which it shares with others of a large call until one of them fails.
// Independent post-processors then each ask their own mappings what follows, and one that fails is retried alone. A
// notification reaches the pipeline through the guard in package notify, so processing an event twice makes it once.
//
// Shared rows have a lane of their own. An event that reads or ends its entity's state overtakes nothing in the other.
//
// An event's key is a hash of its business unit and its id, or for want of an id, of its business unit, entity, type
// and time. A notification's id derives from that key and its own type. Both are part of the stored format.
package event
