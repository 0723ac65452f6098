#include "report/markdown.h"

#include "base/text.h"
#include "report/phrase.h"

#include <string.h>

enum { LONGEST_CELL = 240 };

/* Only a code span keeps a name from becoming a link or a mention. Its fence outdoes any inside. */
void markdown_cell(FILE *out, const char *text) {
    phrase cell = {""};
    phrase_append(&cell, "", text);
    text_mask_controls(cell.text);
    size_t length = strnlen(cell.text, LONGEST_CELL), fence = 1;
    while (length > 0 && (cell.text[length] & 0xc0) == 0x80) /* This byte continues a character. */
        length--;
    for (size_t i = 0, ticks = 0; i < length; i++) {
        ticks = cell.text[i] == '`' ? ticks + 1 : 0;
        fence += ticks == fence;
    }
    char backticks[LONGEST_CELL + 2] = "";
    memset(backticks, '`', length > 0 ? fence : 0);
    const char *padding = fence > 1 ? " " : "";
    fprintf(out, "| %s%s", backticks, padding);
    for (size_t i = 0; i < length; i++)
        fprintf(out, "%s%c", cell.text[i] == '|' ? "\\" : "", cell.text[i]);
    fprintf(out, "%s%s%s ", padding, backticks, cell.text[length] ? "..." : "");
}

void markdown_note(FILE *out, const char *title, const char *text) {
    if (!text)
        return;
    fprintf(out, "\n| %s |\n|---|\n", title);
    markdown_cell(out, text);
    fputs("|\n", out);
}
