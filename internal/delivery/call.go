package delivery

import (
	"time"

	"github.com/tidings/tidings/internal/content"
)

// Call is a provider call that has just ended.
type Call struct {
	Route    *Route
	Chunk    *content.Chunk
	Outgoing *Outgoing
	Started  time.Time
	Result   Result
}

// Watcher is told of every call by the sender that made it, and so must be quick.
type Watcher func(Call)

func (s *sender) watchedSend(j *job, outgoing *Outgoing) Result {
	call := Call{Route: s.route, Chunk: j.run.composer.Chunk, Outgoing: outgoing, Started: time.Now()}
	call.Result = s.session.Send(s.lasting, outgoing)
	for _, watch := range s.distributor.Watchers {
		watch(call)
	}
	return call.Result
}
