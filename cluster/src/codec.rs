//! Sending [`GpuStringsExec`] from the scheduler to an executor.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::physical_plan::{
    PhysicalExtensionCodec, PhysicalPlanDecodeContext, PhysicalProtoConverterExtension,
};
use datafusion_proto::protobuf::PhysicalExprNode;
use gpu_arrow_strings_datafusion::{GpuStrings, GpuStringsExec};
use prost::Message;

/// Starts our nodes. No protobuf message starts with a zero, so Ballista's pass through unchanged.
const MARK: &[u8] = b"\0GpuStringsExec";

#[derive(Message)]
struct Node {
    #[prost(message, repeated, tag = "1")]
    exprs: Vec<PhysicalExprNode>,
}

/// Only the expressions travel: the engine and its settings are those of the receiver.
///
/// DataFusion's `ComposedPhysicalExtensionCodec` would not do, since it gives every function a
/// payload, and the receiver then no longer looks the function up by name.
#[derive(Debug)]
pub(crate) struct Codec {
    gpu: GpuStrings,
    ballista: BallistaPhysicalExtensionCodec,
}

impl Codec {
    pub(crate) fn new(gpu: GpuStrings) -> Self {
        Self { gpu, ballista: BallistaPhysicalExtensionCodec::default() }
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(exec) = plan.downcast_ref::<GpuStringsExec>() else {
            return self.ballista.try_encode(plan, bytes, converter);
        };
        let exprs = exec.exprs().iter().map(|expr| converter.physical_expr_to_proto(expr, self));
        let node = Node { exprs: exprs.collect::<Result<_>>()? };
        bytes.extend(MARK);
        bytes.extend(node.encode_to_vec());
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        task: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let Some(message) = bytes.strip_prefix(MARK) else {
            return self.ballista.try_decode(bytes, inputs, task, converter);
        };
        let [input] = inputs else {
            return plan_err!("GpuStringsExec takes one input, not {}", inputs.len());
        };
        let node = Node::decode(message)
            .map_err(|cause| plan_datafusion_err!("cannot decode a GpuStringsExec: {cause}"))?;
        let (schema, context) = (input.schema(), PhysicalPlanDecodeContext::new(task, self));
        let decode = |expr| converter.proto_to_physical_expr(expr, &schema, &context);
        let exprs = node.exprs.iter().map(decode).collect::<Result<_>>()?;
        Ok(Arc::new(GpuStringsExec::try_new(self.gpu.clone(), exprs, input.clone())?))
    }
}
