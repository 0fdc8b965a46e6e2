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

// call sends, and renews the claim for as long as that takes.
func (s *sender) call(j *job, claim string, outgoing *Outgoing) Result {
	policy := s.distributor.Policy
	defer every(policy.ClaimLease/3, func() {
		renew := &step{message: j.Message, apply: policy.renew(claim)}
		if err := commit(s.lasting, s.distributor.Store, true, renew); err != nil {
			s.distributor.Log.Warn("a claim could not be renewed", "message", outgoing.ID, "error", err)
		}
	})()
	return s.watchedSend(j, outgoing)
}

// every calls a function after each pause. It starts no goroutine before the first, and stop waits for a call under way.
func every(pause time.Duration, do func()) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	first := time.AfterFunc(pause, func() {
		defer close(stopped)
		for {
			do()
			select {
			case <-stopping:
				return
			case <-time.After(pause):
			}
		}
	})
	return func() {
		if !first.Stop() {
			close(stopping)
			<-stopped
		}
	}
}
