package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/tidings/tidings/internal/auth/access"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/config"
	"github.com/tidings/tidings/internal/demo"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/realtime/redis"
	"github.com/tidings/tidings/internal/upkeep/retention"
	"github.com/tidings/tidings/internal/web/api"
	"github.com/tidings/tidings/internal/work"
)

const (
	requestGrace = 15 * time.Second
	stallAfter   = 10 * time.Second
)

// Server is what `tidings serve` was asked to run.
type Server struct {
	Config     config.Config
	DataFolder string
	Demo       bool
	Roles      Roles
	Logs       io.Writer
	// Restored declares that another tool has just restored the database.
	Restored bool
	// Started is called once the server is listening.
	Started func(Welcome)
}

// Welcome is what whoever starts a server needs to know. Its secrets are shown only then.
type Welcome struct {
	URL, ConsoleURL string
	// Each of these is empty unless this start made it.
	AdminKey, SetupLink, DemoLink string
	UsesPreview                   bool
	// Restore is nil unless this start is the first after one.
	Restore *Restore
}

// Serve runs until ctx ends, and then stops cleanly: no message is left uncertain.
func (s Server) Serve(ctx context.Context) (err error) {
	if err := s.checkRoles(); err != nil {
		return err
	}
	if err := s.Config.CheckPublicURL(); err != nil {
		return err
	}
	log := newLogger(s.Config, s.Logs)
	warnOfGaps(s.Config, log)
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", s.Config.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	url := "http://" + reachable(listener.Addr().(*net.TCPAddr))
	backends, err := OpenBackends(ctx, s.Config.Database, s.DataFolder, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, backends.Close()) }()
	if err := backends.UseAzure(ctx, s.Config.Azure, log); err != nil {
		return err
	}
	if s.Config.Redis != "" {
		stream, err := redis.Open(ctx, s.Config.Redis, cmp.Or(s.Config.Environment, "default"), retentionOf(s.Config.Inbox))
		if err != nil {
			return fmt.Errorf("redis: %w", err)
		}
		defer stream.Close()
		backends.Realtime = stream
	}
	var demoEndpoints http.Handler
	if s.Demo && len(s.Config.Webhooks) == 0 {
		s.Config.Webhooks, demoEndpoints = demo.Webhooks(url)
	}
	options := s.options(url, log)
	options.SecretKeys, err = s.secretKeys()
	if err != nil {
		return err
	}
	if s.Config.Inbound.Listen != "" && s.Roles.Has(API) {
		options.InboundListener, err = (&net.ListenConfig{}).Listen(ctx, "tcp", s.Config.Inbound.Listen)
		if err != nil {
			return fmt.Errorf("inbound.listen: %w", err)
		}
		defer options.InboundListener.Close()
	}
	a, err := New(ctx, backends, options)
	if err != nil {
		return err
	}
	if err := s.warnOfCompany(ctx, a); err != nil {
		return err
	}
	if demoEndpoints != nil {
		a.Pages[demo.WebhookPattern] = demoEndpoints
	}
	welcome, err := s.welcome(ctx, a, url)
	if err != nil {
		return err
	}
	stopSubmissions, err := a.takeSubmissions(ctx, s.Config.Submission)
	if err != nil {
		return err
	}
	defer stopSubmissions()
	return a.serve(ctx, listener, func() {
		s.Started(welcome)
		log.Info("listening", "address", listener.Addr().String(), "roles", s.Roles.String())
	})
}

func (s Server) options(listenerURL string, log *slog.Logger) Options {
	d := s.Config.Delivery
	r := s.Config.Retention
	return Options{
		AdminKey:      s.Config.AdminKey,
		Providers:     s.Config.Providers,
		UnitProviders: s.Config.UnitProviders,
		IsLocal:       s.Config.PublicURL == "",
		Folder:        s.Config.Folder,
		PublicURL:     cmp.Or(s.Config.PublicURL, listenerURL),
		Inbox:         s.Config.Inbox,
		Inbound:       s.Config.Inbound,
		Reports:       s.Config.Reports,
		Console:       s.Config.Console,
		CatalogFolder: s.Config.Catalog != "",
		Telemetry:     s.Config.Telemetry,
		Webhooks:      s.Config.Webhooks,
		Lease:         work.DefaultLease,
		Log:           log,
		Roles:         s.Roles,
		Retention: retention.Policy{
			Messages: time.Duration(r.Messages),
			History:  time.Duration(r.History),
			Files:    time.Duration(r.Files),
			Consent:  time.Duration(r.Consent),
			Webhooks: time.Duration(r.Webhooks),
		},
		Policy: message.Policy{
			ClaimLease:   time.Duration(d.ClaimLease),
			RetryBackoff: time.Duration(d.RetryBackoff),
			GiveUpAfter:  time.Duration(d.GiveUpAfter),
			StallAfter:   stallAfter,
		},
	}
}

// welcome makes the App ready for its first caller, and returns what that caller needs to know.
func (s Server) welcome(ctx context.Context, a *App, url string) (Welcome, error) {
	restore, err := a.NoteRestore(ctx, s.Restored)
	if err != nil {
		return Welcome{}, err
	}
	adminKey, err := s.prepare(ctx, a)
	if err != nil {
		return Welcome{}, err
	}
	welcome := Welcome{URL: url, AdminKey: adminKey, Restore: restore, UsesPreview: a.Providers.UsesPreview()}
	if !s.Roles.Has(API) {
		return welcome, nil
	}
	welcome.ConsoleURL = a.Users.ConsoleURL + "/"
	if s.Demo {
		welcome.DemoLink, err = a.Users.DemoLink(ctx)
	} else {
		welcome.SetupLink, err = a.Users.SetupLink(ctx)
	}
	return welcome, err
}

// prepare loads the demo and the catalog, and makes a key if nobody could call the server without one.
func (s Server) prepare(ctx context.Context, a *App) (newKey string, err error) {
	if s.Demo {
		if err := demo.Load(ctx, &a.Services, a.Providers.UsesPreview()); err != nil {
			return "", fmt.Errorf("loading the demo: %w", err)
		}
		a.Pages[demo.PortalPath] = demo.Portal(a.Tokens, a.Notifications)
	}
	if folder := s.Config.Catalog; folder != "" {
		bundle, err := ReadCatalog(folder)
		if err == nil {
			_, err = a.Catalog.Apply(ctx, access.Installation, bundle)
		}
		if err != nil {
			return "", err
		}
		for _, c := range bundle.Cautions() {
			a.Log.Warn("in the catalog folder, "+c.Message, "kind", c.Kind, "key", c.Key, "field", c.Field, "line", c.Line)
		}
	}
	keys, err := a.Keys.List(ctx, access.Installation, page.Request{Limit: 1})
	if err != nil || !s.Roles.Has(API) || s.Config.AdminKey != "" || (len(keys.Items) > 0 && !s.Demo) {
		return "", err
	}
	issued, err := a.Keys.Issue(ctx, access.Installation, access.KeyRequest{Name: "admin"})
	return issued.Secret, err
}

// ReadCatalog reads and checks a catalog folder.
func ReadCatalog(folder string) (catalog.Bundle, error) {
	if _, err := os.ReadDir(folder); err != nil {
		return catalog.Bundle{}, fmt.Errorf("reading the catalog: %w", err)
	}
	return catalog.ReadFolder(os.DirFS(folder), folder)
}

func (a *App) serve(ctx context.Context, listener net.Listener, started func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer a.recorder.Flush(ctx) // clicks come in for as long as the server listens
	wait := a.Start(ctx)
	started()
	go a.watchForCompany(ctx)
	routes := api.New
	if !a.roles.Has(API) {
		routes = api.Monitoring
	}
	server := &http.Server{
		Handler:           routes(a.Services),
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	go a.manageMemory(ctx)
	ended, worked := make(chan error, 2), make(chan struct{})
	go func() { ended <- server.Serve(listener); stop() }()
	go func() { ended <- wait(); stop(); close(worked) }()

	<-ctx.Done()
	a.Log.Info("stopping; provider calls under way will finish")
	<-worked // until then /readyz says that the process is stopping, and receipts still come in
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	var errs []error
	for range cap(ended) {
		if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func reachable(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return address.String()
}

func newLogger(c config.Config, to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.Log.Level)) // the configuration has checked it
	options := &slog.HandlerOptions{Level: level}
	log := slog.New(slog.NewTextHandler(to, options))
	if c.Log.Format == "json" {
		log = slog.New(slog.NewJSONHandler(to, options))
	}
	if c.Environment != "" {
		log = log.With("environment", c.Environment)
	}
	return log
}
