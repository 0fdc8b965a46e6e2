package config

// Telemetry says who may read the metrics.
type Telemetry struct {
	MetricsToken string `json:"metricsToken"`
}
