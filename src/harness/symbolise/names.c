#include "symbolise/names.h"

#include <string.h>

/* The function that the others were inlined into. NULL if it has no name. */
static const symbol *outermost(const symbol_answer *answer) {
  const symbol *last = answer->symbols ? &arrlast(answer->symbols) : NULL;
  return last && *last->function ? last : NULL;
}

static bool has_lines(const symbol_answer *answer) {
  FOR_EACH (const symbol, place, answer->symbols)
    if (place->line)
      return true;
  return false;
}

/* The symboliser's addresses include the image's base, whose low bits are zero. */
static bool starts_at(const symbol *found, uint64_t offset) {
  return *found->start && (uint16_t)strtoull(found->start, NULL, 16) == (uint16_t)offset;
}

/* Where it has no lines, the symboliser offers the nearest name below as if it were certain. A name
 * is a function's own only if it begins where the function does. */
static const symbol_answer *choose_answer(const stack_frame *frame, const symbol_answer *here,
                                          const symbol_answer *at_start,
                                          const symbol_answer *before_start) {
  const symbol *found = outermost(here), *first = outermost(at_start);
  const symbol *earlier = outermost(before_start);
  if (found && has_lines(here))
    return here;
  if (frame->function_at)
    return first && (!earlier || strcmp(earlier->function, first->function) != 0) ? at_start : NULL;
  bool is_sure = found && (frame->is_exact || !frame->export_name ||
                           (*found->start && !starts_at(found, frame->export_at)));
  return is_sure ? here : NULL;
}

bool name_frame(stack_frame *frame, const symbol_answer *here, const symbol_answer *at_start,
                const symbol_answer *before_start) {
  const symbol_answer *chosen = choose_answer(frame, here, at_start, before_start);
  const symbol *found = outermost(chosen ? chosen : here);
  /* Even beside a line, the symboliser puts the nearest export in place of the true name. */
  bool is_only_near =
      found && frame->export_name && !frame->is_exact && starts_at(found, frame->export_at);
  /* The symboliser's form of it is demangled. */
  if (is_only_near)
    replace_text(&frame->export_name, copy_text(found->function));
  if (!chosen || (frame->source && !has_lines(chosen)))
    return false;
  FREE_LIST(source_place, frame->source);
  frame->source = NULL;
  FOR_EACH (const symbol, place, chosen->symbols) {
    int64_t line = chosen == here ? place->line : 0;
    if (*place->function && (chosen == here || place == found))
      APPEND(frame->source,
             (source_place){copy_text(place == found && is_only_near ? "?" : place->function),
                            line ? copy_text(place->file) : NULL, line});
  }
  replace_text(&frame->function, is_only_near ? NULL : copy_text(found->function));
  return true;
}
