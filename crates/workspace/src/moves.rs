//! Taking a workspace's files and data to another state.
//!
//! Staging freezes the sandbox, saves what would be overwritten, and sends the guest the new files. A staged move
//! that is dropped changes nothing. The owner then records the move with its steps, and finishes it. If that is cut
//! short, the owner can repeat the steps with [`Workspace::stage`].

use std::sync::Arc;

use takeback_error::{Error, Result};
use takeback_history::{Change, MovePlan, PackWriter};
use takeback_proto::{
    Sha,
    api::{LeftOut, Version},
};
use takeback_sandbox::files::Staged;

use crate::{
    data::{
        merge::Merged,
        plan::{DataPlan, DataStep, Ruling},
        restore::DataMove,
        stores::PerStore,
    },
    freeze::Frozen,
    owner::Owner,
    workspace::Workspace,
};

/// What a move should do with the code.
pub struct CodeMove<'a> {
    pub target_tree: Sha,
    pub ignore_rules: IgnoreRules,
    /// Commits the tree of the unsaved work. It is called only if there is any.
    pub commit_unsaved: CommitTree<'a>,
}

pub type CommitTree<'a> = Box<dyn FnOnce(Sha, &mut PackWriter) -> Result<Version> + 'a>;

/// Whose `.gitignore` files decide what counts as unsaved work.
#[derive(PartialEq)]
pub enum IgnoreRules {
    OnDisk,
    /// For work that is being put aside, which may have changed the rules too.
    OfHead,
}

pub struct StagedMove<'w> {
    /// The changes to the files, for the owner to record. `None` if no file changes.
    pub steps: Option<Arc<[Change]>>,
    pub data_step: DataStep,
    pub merged: PerStore<Option<Merged>>,
    /// The version that holds what was unsaved.
    pub saved: Option<Version>,
    /// Unsaved files that no version can hold.
    pub left_out: Vec<LeftOut>,
    /// The files of `left_out` that the maker has not been told about yet.
    pub newly_left_out: Vec<LeftOut>,
    /// The new tree, and how it differs from the old one.
    new_head: Option<(Sha, Vec<Change>)>,
    workspace: &'w mut Workspace,
    files: Option<Staged>,
    // Fields are dropped in order, and the database can be put back only after the thaw.
    frozen: Frozen,
    data: DataMove,
}

pub struct FinishedMove {
    /// Why each data store was restored or kept.
    pub rulings: PerStore<Option<Ruling>>,
    /// Unsaved files that no version can hold, and files that were renamed because they were in the way.
    pub left_out: Vec<LeftOut>,
}

impl Workspace {
    /// With no `code`, only the data moves, and unsaved changes stay where they are.
    pub fn stage_move(&mut self, code: Option<CodeMove>, data: DataPlan) -> Result<StagedMove<'_>> {
        let (owner, known) = (self.owner.clone(), self.owner.data().stored);
        let mut data = DataMove::begin(self, data)?;
        let frozen = self.freeze()?;
        let planned = code.map(|code| Ok::<_, Error>((self.plan_code(&*owner, &code)?, code))).transpose()?;
        let (data_step, mut steps) = data.stage_rest(self)?;

        let (mut saved, mut left_out, mut new_head) = (None, Vec::new(), None);
        if let Some(((plan, mut pack), code)) = planned {
            if !plan.rescue.changes.is_empty() || data_step.found.differs(&known, data_step.owned) {
                let tree =
                    owner.history().trees().edit(self.tree.head_tree(), &plan.rescue.changes, &mut pack)?;
                saved = Some((code.commit_unsaved)(tree, &mut pack)?);
                pack.finish()?;
            }
            steps.splice(..0, plan.steps);
            (left_out, new_head) = (plan.rescue.left_out, Some((code.target_tree, plan.head_changes)));
        }
        let files = (!steps.is_empty()).then(|| self.stage(&steps)).transpose()?;
        let newly_left_out = if new_head.is_some() { self.not_yet_named(&left_out) } else { Vec::new() };
        let steps = files.is_some().then(|| steps.into());
        Ok(StagedMove {
            steps,
            data_step,
            merged: std::mem::take(&mut data.merged),
            saved,
            left_out,
            newly_left_out,
            new_head,
            workspace: self,
            files,
            frozen,
            data,
        })
    }

    fn plan_code<'o>(&mut self, owner: &'o dyn Owner, code: &CodeMove) -> Result<(MovePlan, PackWriter<'o>)> {
        let trees = owner.history().trees();
        let plan = |workspace: &mut Self, pack: &mut PackWriter| {
            if code.ignore_rules == IgnoreRules::OfHead {
                workspace.tree.use_ignore_rules_of_head(trees, &mut workspace.disk)?;
            }
            Ok(workspace.tree.plan_move(trees, code.target_tree, &mut workspace.disk, pack)?)
        };
        let (mut plan, pack) = self.without_secrets(owner, plan, |plan| &plan.rescue.changes)?;
        owner.generated_files().leave_alone(&mut plan);
        Ok((plan, pack))
    }

    /// Restores the database and `/data` outside any step of history. `before_swap` must record what they hold now.
    pub fn swap_data(
        &mut self,
        data: DataPlan,
        before_swap: impl FnOnce(DataStep) -> Result<()>,
    ) -> Result<PerStore<Option<Merged>>> {
        let mut data = DataMove::begin(self, data)?;
        let frozen = self.freeze()?;
        before_swap(data.stage_rest(self)?.0)?;
        data.swap()?;
        drop(frozen);
        data.finish(self).map(|()| data.merged)
    }
}

impl StagedMove<'_> {
    /// Swaps everything in, once the owner has recorded the move. `swap_code` swaps the staged files, and returns
    /// any files that were in their way.
    ///
    /// It cannot fail, because the caller would then repeat a move that has happened. Nothing may run on
    /// half-swapped files, so after an error the sandbox is closed, and its next start finishes the swap.
    pub fn finish(self, swap_code: impl FnOnce(Staged) -> Result<Vec<LeftOut>>) -> FinishedMove {
        let Self { mut left_out, new_head, workspace, files, mut data, frozen, .. } = self;
        if let Some((tree, changes)) = new_head {
            workspace.tree.advance_head(tree, &changes);
        }
        let guest = workspace.sandbox.guest.clone();
        let swapped =
            data.swap().and_then(|()| files.map(swap_code).transpose()).inspect_err(|_| guest.close());
        drop(frozen);
        match swapped.and_then(|in_the_way| data.finish(workspace).map(|()| in_the_way)) {
            Ok(in_the_way) => left_out.extend(in_the_way.unwrap_or_default()),
            Err(error) => {
                tracing::warn!(
                    "a move in sandbox {} will be finished at its next start: {error}",
                    workspace.sandbox.id
                );
                guest.close();
            }
        }
        FinishedMove { rulings: data.rulings.clone(), left_out }
    }
}
