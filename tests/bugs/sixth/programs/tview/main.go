// An operator's console that shows the latest alert. Its screen is simulated, and its keys arrive by HTTP.
package main

import (
	"io"
	"net/http"

	"example.net/services/harness"
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
)

type console struct {
	app    *tview.Application
	screen tcell.SimulationScreen
	latest *tview.TextView
}

func (c console) acknowledge() { c.latest.SetTextColor(tcell.ColorGray) }

func (c console) dismiss() {
	c.latest.Clear()
	c.app.Draw()
}

func (c console) alert(_ http.ResponseWriter, r *http.Request) {
	text, _ := io.ReadAll(r.Body)
	c.app.QueueUpdateDraw(func() { c.latest.SetText(string(text)).SetTextColor(tcell.ColorRed) })
}

func (c console) press(_ http.ResponseWriter, r *http.Request) {
	c.screen.InjectKeyBytes([]byte(r.PathValue("key")))
}

func main() {
	harness.Drive(script)
	c := console{tview.NewApplication(), tcell.NewSimulationScreen("UTF-8"), tview.NewTextView()}
	menu := tview.NewList().AddItem("Acknowledge", "", 'a', c.acknowledge).AddItem("Dismiss", "", 'd', c.dismiss)
	c.app.SetScreen(c.screen).SetRoot(tview.NewFlex().AddItem(menu, 20, 0, true).AddItem(c.latest, 0, 1, false), true)
	go func() { harness.Check(c.app.Run()) }()
	routes := http.NewServeMux()
	routes.HandleFunc("POST /alerts", c.alert)
	routes.HandleFunc("POST /keys/{key}", c.press)
	harness.Serve(routes)
}

var script = harness.Script{
	Usual: func(turn int) {
		harness.Send("POST", "/alerts", "disk nearly full")
		if turn%4 == 0 {
			harness.Send("POST", "/keys/a", "")
		}
	},
	Trigger: func() { harness.Send("POST", "/keys/d", "") },
	Symptom: harness.Hang,
}
