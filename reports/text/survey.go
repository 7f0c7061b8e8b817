package text

import "fmt"

// The stages of a survey.
const (
	StageSurveying    = "Reading and replaying each history"
	StageSurveyTuning = "Tuning each service"
)

// SurveyedOne counts a service off.
func SurveyedOne(done, all int, name, problem string) string {
	if problem != "" {
		name += fmt.Sprintf(": %.200s", problem)
	}
	return fmt.Sprintf("%d of %d: %s", done, all, name)
}

// SurveyedTwice is for an HPA that a base and its overlays each have.
func SurveyedTwice(first string) string {
	return fmt.Sprintf("an HPA of the same name was taken from %s: survey only the folder that production runs", first)
}

// NotADeployment is for an HPA whose history has other series.
func NotADeployment(kind string) string {
	return fmt.Sprintf("it scales a %s, and only a Deployment's history is read", kind)
}
