package reports

import (
	"errors"

	"github.com/setpoint/setpoint/internal/model"
)

func planFiles(data pageData) ([]model.File, error) {
	html, pageErr := data.render(PlanPage)
	sheet, sheetErr := planCSV(data.Result)
	return []model.File{
		{Name: PlanPage, Content: string(html)},
		{Name: "plan.md", Content: planOf(data.Result).markdown(1, "Capacity plan for "+data.Name, data.picture("plan"))},
		{Name: "plan.csv", Content: string(sheet)},
	}, errors.Join(pageErr, sheetErr)
}
