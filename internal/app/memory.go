package app

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/tidings/tidings/internal/work"
)

// manageMemory spends memory on speed while there is work, and gives it back once there is none.
// Left alone, the runtime would collect a heap this small many times a second, and keep its pages for minutes.
func (a *App) manageMemory(ctx context.Context) {
	const (
		headroom = 20 << 20
		every    = 2 * time.Second
		// A period that allocates less than this is a quiet one, and a burst is many times as much.
		quietBytes, burstBytes = 512 << 10, 16 << 20
	)
	// The collector counts these bytes as live, and lets the heap grow by as many. Never touched, they take no memory themselves.
	ballast := make([]byte, headroom)
	defer runtime.KeepAlive(ballast)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastLook, atLastRelease uint64
	for work.Pause(ctx, every) {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atLastLook < quietBytes && now-atLastRelease > burstBytes {
			a.backends.DB.ReleaseMemory()
			debug.FreeOSMemory()
			atLastRelease = now
		}
		atLastLook = now
	}
}
