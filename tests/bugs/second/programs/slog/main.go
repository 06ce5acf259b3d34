// A booking service whose log level can change while it runs.
package main

import (
	"context"
	"log/slog"
	"net/http"

	"example.net/services/harness"
)

// filter gives a handler another lowest level.
type filter struct {
	slog.Handler
	lowest slog.Level
}

func (f filter) Enabled(_ context.Context, level slog.Level) bool { return level >= f.lowest }

func setLevel(w http.ResponseWriter, r *http.Request) {
	var lowest slog.Level
	if err := lowest.UnmarshalText([]byte(r.PathValue("level"))); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	slog.SetDefault(slog.New(filter{slog.Default().Handler(), lowest}))
}

func book(_ http.ResponseWriter, r *http.Request) { slog.Info("booked", "room", r.PathValue("room")) }

func cancel(_ http.ResponseWriter, r *http.Request) {
	slog.Warn("cancelled", "room", r.PathValue("room"))
}

func main() {
	harness.Drive(script)
	routes := http.NewServeMux()
	routes.HandleFunc("PUT /level/{level}", setLevel)
	routes.HandleFunc("PUT /bookings/{room}", book)
	routes.HandleFunc("DELETE /bookings/{room}", cancel)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { harness.Send([]string{"PUT", "PUT", "DELETE"}[turn%3], "/bookings/12", "") },
	Trigger: func() { harness.Send("PUT", "/level/debug", "") },
	Symptom: harness.Hang,
}
