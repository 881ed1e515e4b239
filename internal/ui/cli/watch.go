package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/deploy/live"
	"github.com/canward/canward/internal/deploy/telemetry"
	"github.com/canward/canward/internal/scan/extract"
)

func init() { register("canward", newWatchCommand) }

type watchCommand struct {
	*app
	input    *capture.Options
	detector *detectorFlags
	rules    *rulesFlag
	extract  *extractFlags
	options  live.Options
	ocsf     bool
	notices  bool
	vehicle  string
	metrics  string

	watcher *live.Watcher
}

func newWatchCommand(a *app) *cobra.Command {
	c := &watchCommand{app: a}
	cmd := &cobra.Command{
		Use:     "watch -m MODEL IFACE...",
		GroupID: groupLive,
		Short:   "Find attacks on a live bus, or filter it as a gateway",
		Long: `Find attacks on live buses: Linux's CAN interfaces, or "-" for candump -L on
standard input. Each attack is reported when it starts and again when it ends,
as JSON lines unless the output is a terminal.

It only listens, unless --forward makes it a gateway. SIGHUP reloads the model
and the rules. Ctrl-C or SIGTERM closes the open alerts and ends it.`,
		Example: `  canward watch -m car.model can0 can1
  canward watch -m car.model can0 --ocsf --metrics 9464 --extract evidence
  canward watch -m car.model can0 --forward can1 --drop
  ssh gateway 'candump -L can0,0:0,#FFFFFFFF' | canward watch -m car.model -`,
		Args: needs("IFACE..."),
		RunE: func(cmd *cobra.Command, names []string) error { return c.run(cmd.Context(), names) },
	}
	c.input, c.detector, c.extract = a.captureFlags(cmd), addDetectorFlags(cmd), addExtractFlags(cmd)
	c.rules = a.addRulesFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.options.Forward, "forward", "", "pass traffic both ways between the watched bus and this `interface`")
	flags.BoolVar(&c.options.Drop, "drop", false, "with --forward, withhold flagged frames; dangerous on a moving vehicle")
	flags.DurationVar(&c.options.MaxDelay, "max-delay", live.DefaultMaxDelay, "with --forward, stop checking while the detector makes frames later than this")
	flags.BoolVar(&c.ocsf, "ocsf", false, "print alerts as OCSF Detection Findings")
	flags.BoolVar(&c.notices, "notices", false, "print notices as JSON lines too, and not on standard error")
	flags.StringVar(&c.vehicle, "vehicle", "", "the vehicle's `name`, for --ocsf")
	flags.StringVar(&c.metrics, "metrics", "", telemetry.AddressUsage)
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

func (c *watchCommand) checkUsage(names []string) error {
	switch forward, piped := c.options.Forward, slices.Contains(names, "-"); {
	case piped && len(names) > 1:
		return usageErrorf("watch either standard input or interfaces, not both")
	case c.options.Drop && forward == "":
		return usageErrorf("--drop needs --forward: only a gateway can withhold frames")
	case c.notices && c.ocsf:
		return usageErrorf("--notices does not go with --ocsf: a notice is no Detection Finding")
	case c.options.MaxDelay <= 0:
		return usageErrorf("--max-delay must be above 0")
	case forward != "" && piped:
		return usageErrorf("--forward needs an interface to watch: canward never sends a log onto a bus")
	case forward != "" && len(names) > 1:
		return usageErrorf("--forward joins two buses, so watch only one")
	case forward == names[0] && forward != "":
		return usageErrorf("--forward %s would send its frames back to it", forward)
	}
	return nil
}

func (c *watchCommand) run(ctx context.Context, names []string) error {
	if err := c.checkUsage(names); err != nil {
		return err
	}
	// A watcher makes next to no garbage, so collecting early costs nothing and spares a small board's memory.
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	hangups := make(chan os.Signal, 1)
	takeHangups(hangups)
	defer signal.Stop(hangups)
	c.options.AllBuses = names[0] == "-" && !c.detector.options(c.input).SomeBuses
	if err := c.start(); err != nil {
		return err
	}
	ctx, stop := c.lifetime(ctx)
	defer stop()
	go c.reloadOn(ctx, hangups)
	err := errors.Join(c.watch(ctx, names), c.watcher.Close(ctx))
	c.rules.count(c.watcher.Status().Rules)
	c.rules.printCounts()
	return err
}

func (c *watchCommand) start() error {
	m, err := c.rules.loadWithModel(c.detector.modelPath)
	if err != nil {
		return err
	}
	if c.extract.folder != "" {
		c.options.Extract, err = extract.New(c.extract.folder, extract.Options{
			Format: c.extract.format, History: live.ExtractHistory,
			Saved: func(path string) { c.watcher.Notice("saved " + path) },
		})
		if err != nil {
			return fmt.Errorf("--extract: %w", err)
		}
	}
	c.options.Sensitivity, c.options.Rules, c.options.OnAlert = c.detector.sensitivity, c.rules.set, c.alertPrinter()
	c.options.OnNews = c.printNews
	c.options.OnNotice = func(message string) { c.Notef("%s", message) }
	c.watcher, err = live.New(m, c.options)
	return err
}

// lifetime ends with the command's context, but for a gateway: losing its output must not cut the buses apart.
func (c *watchCommand) lifetime(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.options.Forward == "" {
		return context.WithCancel(ctx)
	}
	own, stop := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(own, stop) // a second signal kills
	context.AfterFunc(ctx, func() {
		if failure, ok := errors.AsType[*os.PathError](context.Cause(ctx)); ok {
			c.watcher.Notice(fmt.Sprintf("alerts cannot be written (%v); forwarding goes on", failure))
		} else {
			stop()
		}
	})
	return own, stop
}

func (c *watchCommand) reloadOn(ctx context.Context, hangups <-chan os.Signal) {
	for path := c.detector.modelPath; ; {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		}
		if m, err := c.rules.loadWithModel(path); err != nil {
			c.watcher.Notice(live.KeptOldModel(path, err))
		} else {
			c.watcher.Reload(ctx, m, c.rules.set, path)
		}
	}
}

func (c *watchCommand) watch(ctx context.Context, names []string) error {
	if c.metrics != "" {
		server, err := telemetry.Serve(c.metrics, c.watcher.Collect)
		if err != nil {
			return err
		}
		defer server.Close()
		c.watcher.Notice("metrics are at " + server.URL)
	}
	link, err := c.connect(ctx, names)
	if err != nil {
		return err
	}
	hideStatus := c.showStatus()
	err = c.watcher.Run(ctx, link, func() { c.watcher.Notice(c.greeting(names)) })
	hideStatus()
	if status := c.watcher.Status(); err == nil || status.Total().Frames > 0 {
		c.watcher.Notice(watchSummary(&status))
	}
	return err
}

func (c *watchCommand) connect(ctx context.Context, names []string) (live.Link, error) {
	if names[0] == "-" {
		return c.watcher.Follow(ctx, "-", *c.input), nil
	}
	buses := slices.Clone(names)
	for _, choice := range c.input.Buses {
		name, alias, _ := strings.Cut(choice, "=")
		at := slices.Index(names, name)
		if at < 0 {
			return nil, usageErrorf("--bus %s: %s is not one of the watched interfaces", choice, name)
		}
		buses[at] = cmp.Or(alias, name)
	}
	link, err := c.watcher.Listen(names, buses)
	if _, absent := os.Stat(names[0]); err != nil && absent == nil {
		return nil, usageErrorf("%s is a file: check it with canward detect, or follow it with: tail -f FILE | canward watch -m MODEL -", names[0])
	}
	return link, err
}
