// Command bench measures the real binary beside a bare SMTP loop, in one run, on Linux.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/testkit/pgtest"
	"github.com/tidings/tidings/test/harness"
)

var (
	postgres    = flag.Bool("postgres", false, "start a PostgreSQL and use it in place of SQLite")
	count       = flag.Int("notifications", 50_000, "notifications in the throughput run")
	concurrency = flag.Int("concurrency", 64, "the provider's concurrency")
	seconds     = flag.Int("seconds", 10, "the length of the idle and latency runs, up to 50")
	binary      = flag.String("binary", "", "a tidings binary to measure in place of a fresh build")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	folder, err := os.MkdirTemp("", "tidings-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if *binary == "" {
		if *binary, err = harness.Build(folder); err != nil {
			return err
		}
	}
	sink, err := startSink()
	if err != nil {
		return err
	}
	config := fmt.Sprintf("adminKey: %s\nproviders: [{name: sink, kind: smtp, host: 127.0.0.1, port: %d, tls: none, from: a@example.com, concurrency: %d}]\n",
		adminKey, sink.port(), *concurrency)
	if *postgres {
		database, err := pgtest.Launch()
		if err != nil {
			return err
		}
		defer database.Close()
		url, err := database.CreateDatabase(context.Background())
		if err != nil {
			return err
		}
		config += "database: " + url
	}
	server, err := harness.Serve(*binary, folder, config)
	if err != nil {
		return err
	}
	err = measure(server.PID(), &load{client: newClient(strings.TrimPrefix(server.URL, "http://")), sink: sink})
	return cmp.Or(err, server.Stop())
}

func measure(pid int, l *load) error {
	const baselineMessages, perSecond = 50_000, 100
	length := time.Duration(*seconds) * time.Second
	time.Sleep(time.Second) // starting is not idling
	if err := cmp.Or(reportIdle("idle", pid, length), l.prepare()); err != nil {
		return err
	}
	before, err := baseline(l.sink, baselineMessages)
	if err != nil {
		return err
	}
	for _, label := range []string{"notifications", "with keys"} {
		cpuBefore, _ := cpuTime(pid) // reportIdle has shown that it can be read
		rate, size, err := l.throughput(*count, label == "with keys")
		if err != nil {
			return err
		}
		cpuAfter, _ := cpuTime(pid)
		after, err := baseline(l.sink, baselineMessages)
		if err != nil {
			return err
		}
		fmt.Printf("%-18s %.0f/s, %.2f of the baseline (%.0f/s before, %.0f/s after), %d bytes and %s of CPU each\n",
			label, rate, 2*rate/(before+after), before, after, size, ((cpuAfter - cpuBefore) / time.Duration(*count)).Round(time.Microsecond))
		before = after
	}

	times, err := l.latencies(perSecond, min(perSecond**seconds, recipients))
	if err != nil {
		return err
	}
	percentile := func(p int) time.Duration { return times[(len(times)*p+99)/100-1].Round(100 * time.Microsecond) }
	fmt.Printf("%-18s p50 %s, p99 %s, from request to SMTP\n", "latency at 100/s", percentile(50), percentile(99))
	peak, err := memoryMiB(pid, "VmHWM")
	fmt.Printf("%-18s %.0f MiB resident\n", "peak", peak)
	return cmp.Or(err, reportIdle("idle afterwards", pid, length))
}
