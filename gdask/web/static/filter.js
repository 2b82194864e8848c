// A filter's form: offers the tests that suit a field, and words the new condition for the address.
import { byId } from "./common.js";

const [field, test, value] = ["field", "test", "value"].map(byId);
const takesValue = () => !test.value.endsWith("known");

function suit() {
  const { unit } = field.selectedOptions[0].dataset;
  const isMeasured = unit !== undefined;
  for (const option of test.options) {
    const isTextual = option.value.includes("contain");
    option.disabled = isMeasured ? isTextual : field.selectedIndex === 0 && !isTextual;
  }
  if (test.selectedOptions[0].disabled) test.value = isMeasured ? "is" : "contains";
  const isBound = test.value.startsWith("is at");
  value.hidden = value.disabled = !takesValue();
  value.placeholder = isMeasured && !isBound ? "12, or 10 to 20" : "";
  value.pattern = isMeasured || isBound ? String.raw`.*\d.*` : ".*";
  value.title = isMeasured || isBound ? "A number" : "Put “or” between alternatives";
  value.setAttribute("list", `choices-${field.selectedIndex}`);
}

function condition() {
  if (!takesValue()) return `${field.value} ${test.value}`;
  const typed = value.value.trim();
  // One of the catalogue's own values stays whole, though it may hold an "or".
  const isWhole = /\||\sor\s/i.test(typed) && [...(value.list?.options ?? [])].some((each) => each.value === typed);
  return typed && `${field.value} ${test.value} ${isWhole ? `“${typed}”` : typed}`;
}

for (const select of [field, test]) select.addEventListener("change", suit);
suit();

// The address holds only what was chosen.
field.form.addEventListener("formdata", ({ formData }) => {
  for (const [name, chosen] of [...formData]) if (!chosen) formData.delete(name);
  if (condition()) formData.append("where", condition());
});
