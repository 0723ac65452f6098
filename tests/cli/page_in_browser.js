// Added to a report, this uses the page as a reader would, and leaves what it saw in its title.
addEventListener("load", () => {
  const table = [...document.querySelectorAll("#study-1 table")].at(-1);
  const button = (title) => [...table.querySelectorAll("th button")].find((b) => b.textContent === title);
  const column = (title) =>
    [...table.tBodies[0].rows].map((row) => row.cells[button(title).parentElement.cellIndex].textContent);
  const orderAfterClick = (title, read) => {
    button(title).click();
    const values = column(title).filter((text) => /\d/.test(text)).map(read);
    const steps = new Set(values.slice(1).map((value, at) => Math.sign(value - values[at])));
    return steps.has(1) === steps.has(-1) ? "unsorted" : steps.has(1) ? "rising" : "falling";
  };
  const number = (text) => Number(text.replaceAll(",", ""));
  const seen = [
    orderAfterClick("Time, µs", number),
    orderAfterClick("Time, µs", number),
    orderAfterClick("cuda tuned over best cuSPARSE", number),
    orderAfterClick("Matrix", (text) => Number(text.match(/Group(\d+)/)[1])),
  ];
  const filter = table.closest(".table").querySelector("input");
  filter.value = "GROUP7/ matrix";
  filter.dispatchEvent(new Event("input"));
  const visible = [...table.tBodies[0].rows].filter((row) => row.offsetHeight > 0);
  seen.push(...visible.map((row) => row.cells[0].textContent));
  seen.push(`${[...document.images].filter((image) => image.naturalWidth > 0).length} images`);
  document.title = seen.join(" ");
});
