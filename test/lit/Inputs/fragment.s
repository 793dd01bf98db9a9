ds_read_b128 v[0:3], v8
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_f16 v[4:7], v[0:3], v[0:3], v[4:7]
v_add_f32 v9, v9, v10
v_pk_mul_f32 v[12:13], v[12:13], v[14:15]
