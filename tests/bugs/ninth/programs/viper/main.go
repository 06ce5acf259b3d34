// A service that greets the visitors of many shops. A shop may have a settings file, which is watched for changes.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	"example.net/services/harness"
	"github.com/spf13/viper"
)

type shops struct {
	mu       sync.Mutex
	settings map[string]*viper.Viper
}

func (s *shops) settingsOf(shop string) *viper.Viper {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.settings[shop]; known != nil {
		return known
	}
	settings := viper.New()
	settings.SetDefault("greeting", "Welcome")
	settings.SetConfigName(shop)
	settings.AddConfigPath("shops")
	if err := settings.ReadInConfig(); err != nil {
		log.Printf("%s uses the defaults: %v", shop, err)
	}
	settings.WatchConfig()
	s.settings[shop] = settings
	return settings
}

func (s *shops) greet(w http.ResponseWriter, r *http.Request) {
	greeting := s.settingsOf(r.PathValue("shop")).GetString("greeting")
	time.Sleep(50 * time.Millisecond) // Rendering the page.
	fmt.Fprint(w, greeting)
}

func main() {
	harness.Drive(script)
	harness.Check(os.Mkdir("shops", 0o755))
	for _, shop := range []string{"bakery", "florist", "grocer"} {
		harness.Check(os.WriteFile("shops/"+shop+".json", []byte(`{"greeting": "Good day"}`), 0o644))
	}
	s := shops{settings: map[string]*viper.Viper{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /shops/{shop}", s.greet)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual:   func(turn int) { go harness.Send("GET", "/shops/"+[]string{"bakery", "florist", "grocer"}[turn%3], "") },
	Trigger: func() { harness.Send("GET", "/shops/cobbler", "") },
	Symptom: harness.Hang,
}
