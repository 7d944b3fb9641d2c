//! An agent's questions, answered one at a time. Several are sent only after a look at all the answers.

use super::keys::Key;
use super::taps::TapTarget;
use super::text::{Style, TextPage, dotted, row};
use crate::protocol::Question;
use crate::protocol::api::Chosen;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct QuestionForm {
    questions: Vec<Question>,
    selections: Vec<Selection>,
    /// The question on show, or one past the last for the review.
    step: usize,
    /// An option, or one past the last for free text.
    cursor: usize,
}

#[derive(Clone, Default)]
struct Selection {
    options: BTreeSet<usize>,
    text: String,
}

/// What a key came to.
pub enum FormEffect {
    Nothing,
    Moved,
    /// Another question, or the review, is on show.
    Turned,
    /// The person wants to type, starting from this.
    Type(String),
    Unanswered,
    Complete,
}

impl QuestionForm {
    pub fn new(questions: &[Question]) -> Self {
        Self {
            questions: questions.to_vec(),
            selections: vec![Selection::default(); questions.len()],
            step: 0,
            cursor: 0,
        }
    }

    /// `None` at the review.
    pub fn question(&self) -> Option<&Question> {
        self.questions.get(self.step)
    }

    pub fn can_go_back(&self) -> bool {
        self.step > 0
    }

    pub fn press(&mut self, key: &Key) -> FormEffect {
        if matches!(key, Key::Backspace | Key::Char('b')) && self.can_go_back() {
            return self.turn_to(self.step - 1);
        }
        let Some(&Question { multiple, ref options, .. }) = self.question() else {
            return if *key == Key::Char('y') { FormEffect::Complete } else { FormEffect::Nothing };
        };
        let free_text = options.len();
        match key {
            Key::Up | Key::Char('k') => self.move_to(self.cursor.saturating_sub(1)),
            Key::Down | Key::Char('j') => self.move_to(free_text.min(self.cursor + 1)),
            Key::Char(digit @ '1'..='9') => match *digit as usize - '1' as usize {
                option if option < free_text => self.choose(option),
                _ => FormEffect::Nothing,
            },
            Key::Char('t') => self.choose(free_text),
            Key::Enter if multiple && self.labels(self.step).is_empty() && self.cursor < free_text => {
                FormEffect::Unanswered
            }
            Key::Enter if multiple && !self.labels(self.step).is_empty() => self.advance(),
            Key::Char(' ') if multiple => self.choose(self.cursor),
            Key::Enter => self.choose(self.cursor),
            _ => FormEffect::Nothing,
        }
    }

    /// Takes the free text for the question on show.
    pub fn typed(&mut self, text: &str) -> FormEffect {
        let pick = &mut self.selections[self.step];
        pick.text = text.trim().to_owned();
        if self.questions[self.step].multiple || pick.text.is_empty() {
            return FormEffect::Moved;
        }
        pick.options.clear();
        self.advance()
    }

    pub fn answers(&self) -> BTreeMap<String, Chosen> {
        let answer = |(step, question): (usize, &Question)| {
            (question.question.clone(), Chosen::Several(self.labels(step)))
        };
        self.questions.iter().enumerate().map(answer).collect()
    }

    /// Returns the rows of the option under the cursor.
    pub fn write(&self, page: &mut TextPage) -> Range<usize> {
        page.gap();
        let Some(question) = self.question() else {
            for (step, question) in self.questions.iter().enumerate() {
                page.prose(Style::Plain, &question.question);
                for label in self.labels(step) {
                    page.item(row(Style::Good, "→ "), Style::Strong, &label);
                }
            }
            return 0..0;
        };
        let place =
            (self.questions.len() > 1).then(|| format!("{} of {}", self.step + 1, self.questions.len()));
        let hint = question.multiple.then_some("choose any");
        let heading = dotted([place.as_deref(), Some(&*question.header), hint].into_iter().flatten());
        if !heading.is_empty() {
            page.prose(Style::Faint, &heading);
        }
        page.prose(Style::Strong, &question.question);

        let pick = &self.selections[self.step];
        let mut focus = 0..0;
        for index in 0..=question.options.len() {
            let option = question.options.get(index);
            let (key, picked, label) = match option {
                Some(option) => (
                    char::from_digit(index as u32 + 1, 10).unwrap_or(' '),
                    pick.options.contains(&index),
                    &*option.label,
                ),
                None if pick.text.is_empty() => ('t', false, "Type your own"),
                None => ('t', question.multiple || pick.options.is_empty(), &*pick.text),
            };
            let mark = match (question.multiple, picked) {
                (false, false) => "( ) ",
                (false, true) => "(•) ",
                (true, false) => "[ ] ",
                (true, true) => "[x] ",
            };
            let here = index == self.cursor;
            let lead =
                row(Style::Key, &format!("{}{key} ", if here { '>' } else { ' ' })).with(Style::Plain, mark);
            let (start, indent) = (page.rows.len(), row(Style::Plain, &" ".repeat(lead.width())));
            page.item(lead, if here { Style::Strong } else { Style::Plain }, label);
            if let Some(option) = option {
                if !option.description.is_empty() {
                    page.item(indent.clone(), Style::Faint, &option.description);
                }
                for line in option.preview.lines() {
                    page.code(row(Style::Faint, "       │ "), Style::Plain, line);
                }
            }
            if key != ' ' {
                page.tappable_from(start, TapTarget::Key(Key::Char(key)));
            }
            if here {
                // The question itself belongs with its first option.
                focus = if index == 0 { 0 } else { start }..page.rows.len();
            }
        }
        focus
    }

    fn labels(&self, step: usize) -> Vec<String> {
        let Selection { options, text } = &self.selections[step];
        let labels = options.iter().map(|&option| &self.questions[step].options[option].label);
        let is_chosen = !text.is_empty() && (self.questions[step].multiple || options.is_empty());
        labels.chain(is_chosen.then_some(text)).cloned().collect()
    }

    fn move_to(&mut self, cursor: usize) -> FormEffect {
        self.cursor = cursor;
        FormEffect::Moved
    }

    fn choose(&mut self, option: usize) -> FormEffect {
        self.cursor = option;
        let (question, pick) = (&self.questions[self.step], &mut self.selections[self.step]);
        if option == question.options.len() {
            return FormEffect::Type(pick.text.clone());
        }
        if !question.multiple {
            // Typed text stays on show, unchosen.
            pick.options = [option].into();
            return self.advance();
        }
        if !pick.options.remove(&option) {
            pick.options.insert(option);
        }
        FormEffect::Moved
    }

    fn advance(&mut self) -> FormEffect {
        if self.questions.len() == 1 {
            return FormEffect::Complete;
        }
        self.turn_to(self.step + 1)
    }

    /// Shows a question with the cursor on its answer, so that Enter does not put another in its place.
    fn turn_to(&mut self, step: usize) -> FormEffect {
        let answer = self.selections.get(step).and_then(|pick| {
            let typed = (!pick.text.is_empty()).then_some(self.questions[step].options.len());
            pick.options.first().copied().or(typed)
        });
        (self.step, self.cursor) = (step, answer.unwrap_or(0));
        FormEffect::Turned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_back_to_a_typed_answer_does_not_lose_it() {
        let question = serde_json::json!({"question": "q", "header": "", "options": [{"label": "one"}]});
        let question: Question = serde_json::from_value(question).unwrap();
        let mut form = QuestionForm::new(&[question.clone(), question]);
        form.typed("mine");
        form.press(&Key::Char('b'));
        assert!(matches!(form.press(&Key::Enter), FormEffect::Type(text) if text == "mine"));
        form.press(&Key::Char('1'));
        assert_eq!(form.labels(0), ["one"]);
        form.press(&Key::Char('b'));
        assert!(matches!(form.press(&Key::Char('t')), FormEffect::Type(text) if text == "mine"));
    }
}
