package app

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/tidings/tidings/internal/address"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/config"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/provider/smtp"
)

func routesOf(c config.Config) ([]delivery.Route, error) {
	public, _ := url.Parse(c.PublicURL) // the configuration has checked it
	machine, _ := os.Hostname()
	var routes []delivery.Route
	for _, p := range c.Providers {
		authorities, err := readAuthorities(p.CAFile)
		if err != nil {
			return nil, fmt.Errorf("provider %s: caFile: %w", p.Name, err)
		}
		from, _ := address.Mailbox(p.From) // empty when the business units have their own
		routes = append(routes, delivery.Route{
			Name: p.Name, Kind: p.Kind, Channels: []catalog.Channel{catalog.Email},
			BusinessUnits: p.BusinessUnits, From: from, Concurrency: p.Concurrency,
			Provider: &smtp.Provider{
				Host: p.Host, Port: p.Port, TLS: p.TLS, Username: p.Username, Password: p.Password, RootCAs: authorities,
				Hello: cmp.Or(public.Hostname(), machine, "localhost"), Timeout: time.Duration(p.Timeout),
			},
		})
	}
	return routes, nil
}

func readAuthorities(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil //nolint:nilnil // nil means the system's
	}
	pem, err := os.ReadFile(file)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, err
}
