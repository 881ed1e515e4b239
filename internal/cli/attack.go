package cli

import (
	"github.com/spf13/cobra"

	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/model"
)

func init() { register("canward", newAttackCommand) }

// attackInputs are what every kind of attack works on.
type attackInputs struct {
	target    *model.Model
	surrogate *model.Model // nil for a white-box attack
	capture   string
	reading   capture.Options
}

func newAttackCommand(a *app) *cobra.Command {
	var modelPath, surrogatePath string
	cmd := &cobra.Command{
		Use:     "attack -m MODEL CAPTURE",
		GroupID: groupResearch,
		Short:   "Measure how much an attacker can get past a model",
		Long: `Score a model on a capture, clean and after each gradient attack at each ε.

The attacks move the values of features by up to ε of their range, using the
model's own gradients or a surrogate's. A bit moved by 0.3 is not a frame that
anyone can send. If the capture has no labelled attacks, some are injected.`,
		Example: `  canward attack -m net.model labelled.csv
  canward attack -m net.model labelled.csv --method apgd --epsilon 0.3 --perturb all
  canward attack -m trees.model --surrogate net.model drive.log`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVarP(&modelPath, "model", "m", "", "`file` of the model to attack")
	_ = cmd.MarkFlagRequired("model")
	cmd.Flags().StringVar(&surrogatePath, "surrogate", "", "`file` of another model to make the attacks on, for a gray or black box")
	reading, gradient := a.captureFlags(cmd), gradientFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		inputs := attackInputs{capture: args[0], reading: *reading}
		if err := gradient.check(); err != nil {
			return err
		}
		if inputs.target, err = model.Load(modelPath); err != nil {
			return err
		}
		if surrogatePath != "" {
			if inputs.surrogate, err = model.Load(surrogatePath); err != nil {
				return err
			}
		}
		return a.attackGradient(cmd.Context(), inputs, gradient.Options)
	}
	return cmd
}
